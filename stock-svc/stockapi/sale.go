// Package stockapi is the stock service's wire protocol: sales, and the holds on their units.
package stockapi

import (
	"time"

	"seckill/internal/batch"
	"seckill/internal/page"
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
	// Version rises with every change that the gate must hear of.
	Version int64 `json:"version"`
	// Epoch is that of the newest gate. Purchases admitted in an earlier one are refused.
	Epoch int64 `json:"epoch"`
}

// Terms is what a purchase admitted now would carry.
func (s Sale) Terms() batch.Terms {
	return batch.Terms{
		Sale: s.ID, Mode: s.Mode, Price: s.Price, Currency: s.Currency,
		Limit: s.PerBuyerLimit, PayWithin: s.PayWithin, Epoch: s.Epoch,
	}
}

// EndedBefore reports whether the sale was over at t.
func (s Sale) EndedBefore(t time.Time) bool { return s.EndsAt != nil && s.EndsAt.Before(t) }

// Created is the reply to CreateSale.
type Created struct {
	Sale Sale `json:"sale"`
	// New is false for a repeat of the request that made the sale.
	New bool `json:"new"`
}

// Edit changes the fields of a sale that are set.
type Edit struct {
	Sale     string     `json:"sale"`
	Name     *string    `json:"name,omitzero"`
	Price    *int64     `json:"price,omitzero"`
	StartsAt *time.Time `json:"starts_at,omitzero"`
	EndsAt   *time.Time `json:"ends_at,omitzero"`
	NoEnd    bool       `json:"no_end,omitzero"`
	Paused   *bool      `json:"paused,omitzero"`
	// Close ends the sale for good.
	Close bool `json:"close,omitzero"`
}

// Restocking adds units to a sale, or withdraws them, once for each key.
type Restocking struct {
	Sale  string `json:"sale"`
	Key   string `json:"key"`
	Units int64  `json:"units"`
	// Free is what the gate has left. Queued purchases have been promised the rest.
	Free int64 `json:"free"`
}

// Version names one state of a sale.
type Version struct {
	Sale    string `json:"sale"`
	Version int64  `json:"version"`
}

// The calls about sales.
const (
	// CreateSale stores a sale. A zero StartsAt means now.
	CreateSale rpc.Endpoint[Sale, Created]                 = "/rpc/sales/create"
	GetSale    rpc.Endpoint[string, Sale]                  = "/rpc/sales/get"
	ListSales  rpc.Endpoint[page.Request, page.List[Sale]] = "/rpc/sales/list"
	EditSale   rpc.Endpoint[Edit, Sale]                    = "/rpc/sales/edit"
	Restock    rpc.Endpoint[Restocking, Sale]              = "/rpc/sales/restock"
	// OwedSales lists sales with a change that the gate may not have heard of.
	OwedSales rpc.Endpoint[rpc.None, []Sale] = "/rpc/sales/owed"
	// ClearSale removes a sale's owed mark, if it is still at the version that was delivered.
	ClearSale rpc.Endpoint[Version, rpc.None] = "/rpc/sales/clear"
)
