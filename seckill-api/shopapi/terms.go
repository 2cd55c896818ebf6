package shopapi

import (
	"strings"
	"time"

	"github.com/bojanz/currency"
	"github.com/danielgtaylor/huma/v2"

	"seckill/internal/batch"
	"seckill/internal/claims"
	"seckill/internal/problem"
)

// NewSale is the body that creates a sale. A field that is left out takes its default.
// The greatest price times the greatest quantity is below 2^53, so JavaScript reads every amount exactly.
type NewSale struct {
	Name             string     `json:"name" minLength:"1" maxLength:"200" unit:"characters"`
	Stock            *int64     `json:"stock,omitzero" minimum:"0" maximum:"1e12" doc:"Required, unless the sale has variants."`
	Price            *int64     `json:"price" minimum:"0" maximum:"9e9" doc:"For one unit."`
	SKU              string     `json:"sku,omitzero" maxLength:"128" doc:"The shop's own id of the product."`
	Currency         string     `json:"currency,omitzero" default:"USD" doc:"An ISO 4217 code."`
	PerBuyerLimit    *int       `json:"per_buyer_limit,omitzero" minimum:"1" maximum:"1e6" default:"1"`
	StartsAt         *time.Time `json:"starts_at,omitzero" doc:"By default, now."`
	EndsAt           *time.Time `json:"ends_at,omitzero" nullable:"true" doc:"By default, never."`
	PayWithinSeconds *int       `json:"pay_within_seconds,omitzero" minimum:"1" maximum:"2592000" default:"600"`
	Mode             batch.Mode `json:"mode,omitzero" default:"saga"`
	Branches         []string   `json:"branches,omitempty" maxItems:"8" doc:"The keys of added branches that each purchase must pass, whatever its metadata."`

	Variants    []NewVariant        `json:"variants,omitzero" minItems:"1" maxItems:"500" doc:"In place of stock. The limit for each buyer is across them all."`
	Requires    claims.Set          `json:"requires,omitempty" doc:"Claims that a buyer's JWT must have, as that value or as a list that holds it."`
	EarlyAccess *claims.EarlyAccess `json:"early_access,omitzero"`
	Listed      *bool               `json:"listed,omitzero" doc:"False keeps the sale out of the public list. By default, true."`
	DrawAt      *time.Time          `json:"draw_at,omitzero" doc:"Makes the sale a draw, which takes entries from starts_at until this time."`
}

// Resolve checks what a schema cannot say. Huma calls it after its own checks.
func (s *NewSale) Resolve(huma.Context) []error {
	var stock error
	if s.Stock == nil && s.Variants == nil {
		stock = problem.Field("stock", "is required, unless the sale has variants")
	} else if s.Stock != nil && s.Variants != nil {
		stock = problem.Field("stock", "cannot go with variants, each of which has its own")
	}
	return faults(checkName(&s.Name), stock, checkCurrency(&s.Currency),
		checkVariants(s.Variants), checkRequires("requires", s.Requires), checkEarlyAccess(s.EarlyAccess))
}

// SaleEdit is the body that changes a sale.
type SaleEdit struct {
	Name     *string    `json:"name,omitzero" minLength:"1" maxLength:"200" unit:"characters"`
	Price    *int64     `json:"price,omitzero" minimum:"0" maximum:"9e9"`
	StartsAt *time.Time `json:"starts_at,omitzero"`
	EndsAt   End        `json:"ends_at,omitzero" nullable:"true" doc:"Null removes the sale's end."`
	NoEnd    bool       `json:"no_end,omitzero" doc:"Removes the sale's end, for a client that cannot send null."`

	PerBuyerLimit    *int `json:"per_buyer_limit,omitzero" minimum:"1" maximum:"1e6" doc:"A lower limit takes no order away."`
	PayWithinSeconds *int `json:"pay_within_seconds,omitzero" minimum:"1" maximum:"2592000" doc:"For later purchases."`

	Stock    *int64      `json:"stock,omitzero" minimum:"0" maximum:"1e12" doc:"Until the first purchase; after that, restock."`
	SKU      *string     `json:"sku,omitzero" maxLength:"128" doc:"Until the first purchase."`
	Currency *string     `json:"currency,omitzero" minLength:"1" doc:"Until the first purchase."`
	Mode     *batch.Mode `json:"mode,omitzero" doc:"Until the first purchase."`
	Branches *[]string   `json:"branches,omitzero" maxItems:"8" doc:"Until the first purchase."`

	Variants      *[]NewVariant       `json:"variants,omitzero" maxItems:"500" doc:"The whole list. After the first purchase or entry, only names and prices can change."`
	Requires      *claims.Set         `json:"requires,omitzero" nullable:"true" doc:"Null or an empty object opens the sale to all."`
	EarlyAccess   *claims.EarlyAccess `json:"early_access,omitzero"`
	NoEarlyAccess bool                `json:"no_early_access,omitzero" doc:"Removes the early access."`
	Listed        *bool               `json:"listed,omitzero"`
	DrawAt        *time.Time          `json:"draw_at,omitzero" nullable:"true" doc:"Until that time has come; null removes it. A sale can become a draw only until its first purchase."`
	NoDraw        bool                `json:"no_draw,omitzero" doc:"Makes a draw that nobody has entered an ordinary sale."`
}

// Resolve checks what a schema cannot say.
func (e *SaleEdit) Resolve(huma.Context) []error {
	all := faults(checkName(e.Name), checkCurrency(e.Currency), checkEarlyAccess(e.EarlyAccess))
	for _, clash := range []struct {
		is          bool
		field, with string
	}{
		{e.NoEnd && e.EndsAt.At != nil, "no_end", "an ends_at"},
		{e.NoEarlyAccess && e.EarlyAccess != nil, "no_early_access", "an early_access"},
		{e.NoDraw && e.DrawAt != nil, "no_draw", "a draw_at"},
	} {
		if clash.is {
			all = append(all, problem.Field(clash.field, "cannot go with %s", clash.with))
		}
	}
	if e.Variants != nil {
		all = append(all, faults(checkVariants(*e.Variants))...)
	}
	if e.Requires != nil {
		all = append(all, faults(checkRequires("requires", *e.Requires))...)
	}
	return all
}

// Restock is the body that adds units to a sale or, below zero, withdraws them.
type Restock struct {
	Units   int64  `json:"units" minimum:"-1e12" maximum:"1e12" doc:"Below 0, withdraws unsold units."`
	Variant string `json:"variant,omitzero" maxLength:"64" doc:"Required if the sale has variants, and refused if not."`
}

// Resolve checks what a schema cannot say.
func (r *Restock) Resolve(huma.Context) []error {
	if r.Units == 0 {
		return faults(problem.Field("units", "must not be 0"))
	}
	return nil
}

func checkName(name *string) error {
	if name != nil && *name != "" && strings.TrimSpace(*name) == "" {
		return problem.Field("name", "must be more than spaces")
	}
	return nil
}

// checkCurrency also puts the code in capitals. It passes one that was left out.
func checkCurrency(code *string) error {
	if code == nil || *code == "" {
		return nil
	}
	if *code = strings.ToUpper(*code); !currency.IsValid(*code) {
		return problem.Field("currency", "%.20q is not an ISO 4217 code, like USD or EUR", *code)
	}
	return nil
}

// faults drops the checks that have passed.
func faults(checks ...error) (failed []error) {
	for _, err := range checks {
		if err != nil {
			failed = append(failed, err)
		}
	}
	return failed
}
