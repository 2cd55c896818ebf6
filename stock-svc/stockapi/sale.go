// Package stockapi is the stock service's wire protocol: sales, and the holds on their units.
package stockapi

import (
	"cmp"
	"time"

	"seckill/internal/batch"
	"seckill/internal/claims"
	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/internal/rpc"
)

// BranchPath is where the stock service takes every op of its branch.
const BranchPath = "/branch/holds"

// Sale is a row of the sales table.
type Sale struct {
	ID            string     `json:"id"`
	Name          string     `json:"name"`
	SKU           string     `json:"sku"`
	Total         int64      `json:"total"`
	Available     int64      `json:"available"`
	Price         int64      `json:"price"`
	Currency      string     `json:"currency"`
	PerBuyerLimit int        `json:"per_buyer_limit"`
	StartsAt      time.Time  `json:"starts_at"`
	EndsAt        *time.Time `json:"ends_at"`
	PayWithin     int        `json:"pay_within"`
	Mode          batch.Mode `json:"mode"`
	Paused        bool       `json:"paused"`
	Closed        bool       `json:"closed"`
	// Variants is empty for a sale of one item. Otherwise Total and Available are their sums.
	Variants []Variant `json:"variants,omitempty" gorm:"-"`
	// Branches are the keys of the added branches that each purchase must pass.
	Branches []string `json:"branches,omitempty" gorm:"serializer:json"`
	claims.Rules
	// Unlisted keeps the sale out of the public list.
	Unlisted bool `json:"unlisted,omitzero"`
	Draw
	// EarlierLimit is the highest PerBuyerLimit that the sale had before, if it had purchases by then.
	EarlierLimit int `json:"earlier_limit,omitzero"`
	// ClosedAt is when the gate took the close, in Unix milliseconds by Redis's clock. Later purchases are refused.
	ClosedAt int64 `json:"closed_at,omitzero"`
	// Version rises with every change that the gate must hear of.
	Version int64 `json:"version"`
	// Epoch is that of the newest gate. Purchases admitted in an earlier one are refused.
	Epoch int64 `json:"epoch"`
}

// Variant is one size or colour of a sale, with a stock of its own.
type Variant struct {
	ID   string `json:"id"`
	Name string `json:"name,omitzero"`
	SKU  string `json:"sku,omitzero"`
	// Price is nil if the variant has the sale's.
	Price     *int64 `json:"price,omitzero"`
	Total     int64  `json:"total"`
	Available int64  `json:"available"`
}

// Offers lists what can be bought. A sale of one item offers one variant, whose ID is empty.
func (s Sale) Offers() []Variant {
	if len(s.Variants) > 0 {
		return s.Variants
	}
	return []Variant{{SKU: s.SKU, Total: s.Total, Available: s.Available}}
}

// ErrVariant refuses a request whose variant, which may be empty, is none of the sale's offers.
func ErrVariant(sale Sale, variant string) *problem.Error {
	switch {
	case len(sale.Variants) == 0:
		return problem.Field("variant", "this sale has no variants")
	case variant == "":
		return problem.Field("variant", "this sale has variants, so name one")
	}
	return problem.Field("variant", "this sale has no variant %q", variant)
}

// Terms is what a purchase admitted now would carry, in a sale of one item.
func (s Sale) Terms() batch.Terms { return s.TermsOf(Variant{}) }

// TermsOf is what a purchase of the variant would carry if it were admitted now.
func (s Sale) TermsOf(variant Variant) batch.Terms {
	return batch.Terms{
		Sale: s.ID, Variant: variant.ID, SKU: cmp.Or(variant.SKU, s.SKU), Mode: s.Mode, Price: *cmp.Or(variant.Price, &s.Price), Currency: s.Currency,
		Limit: s.HighestLimit(), PayWithin: s.PayWithin, Epoch: s.Epoch, Branches: s.Branches,
	}
}

// HighestLimit is what the order database and the audit enforce, since a lower limit takes no order away.
func (s Sale) HighestLimit() int { return max(s.PerBuyerLimit, s.EarlierLimit) }

// EarlyStart is when the sale starts for buyers with early access.
func (s Sale) EarlyStart() time.Time {
	if s.EarlyAccess == nil || s.StartsAt.Before(s.EarlyAccess.StartsAt) {
		return s.StartsAt
	}
	return s.EarlyAccess.StartsAt
}

// EndedBefore reports whether the sale was over at t.
func (s Sale) EndedBefore(t time.Time) bool { return s.EndsAt != nil && s.EndsAt.Before(t) }

// BalanceQuery asks for some sales, and for the holds of some of their purchases.
type BalanceQuery struct {
	Sales []string `json:"sales"`
	Keys  []Key    `json:"keys,omitempty"`
}

// Balance is sales and holds as of one moment.
type Balance struct {
	Sales map[string]Sale `json:"sales"`
	Holds []Hold          `json:"holds"`
}

// The calls that read sales.
const (
	GetSale   rpc.Endpoint[string, Sale]                  = "/rpc/sales/get"
	ListSales rpc.Endpoint[page.Request, page.List[Sale]] = "/rpc/sales/list"
	// ListPublicSales leaves out the unlisted ones.
	ListPublicSales rpc.Endpoint[page.Request, page.List[Sale]] = "/rpc/sales/list-public"
	// ReadBalance leaves out the sales and holds that do not exist.
	ReadBalance rpc.Endpoint[BalanceQuery, Balance] = "/rpc/sales/balance"
	// WithUnsoldHolds returns those of the sales that have a frozen or held hold.
	WithUnsoldHolds rpc.Endpoint[[]string, []string] = "/rpc/sales/with-unsold-holds"
)
