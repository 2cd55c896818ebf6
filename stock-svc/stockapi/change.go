package stockapi

import (
	"time"

	"seckill/internal/batch"
	"seckill/internal/claims"
	"seckill/internal/problem"
	"seckill/internal/rpc"
)

// Author is who asked for a change, and why.
type Author struct {
	Actor  string `json:"actor,omitzero"`
	Reason string `json:"reason,omitzero"`
}

// Creation asks for a new sale. A zero StartsAt means now.
type Creation struct {
	Sale Sale   `json:"sale"`
	By   Author `json:"by,omitzero"`
}

// Created is the reply to CreateSale.
type Created struct {
	Sale Sale `json:"sale"`
	// New is false for a repeat of the request that made the sale.
	New bool `json:"new"`
}

// Edit changes the fields of a sale that are set.
type Edit struct {
	Sale          string     `json:"sale"`
	Name          *string    `json:"name,omitzero"`
	Price         *int64     `json:"price,omitzero"`
	StartsAt      *time.Time `json:"starts_at,omitzero"`
	EndsAt        *time.Time `json:"ends_at,omitzero"`
	NoEnd         bool       `json:"no_end,omitzero"`
	PerBuyerLimit *int       `json:"per_buyer_limit,omitzero"`
	PayWithin     *int       `json:"pay_within,omitzero"`
	Paused        *bool      `json:"paused,omitzero"`
	// Close ends the sale for good.
	Close bool `json:"close,omitzero"`

	Requires      *claims.Set         `json:"requires,omitzero"`
	EarlyAccess   *claims.EarlyAccess `json:"early_access,omitzero"`
	NoEarlyAccess bool                `json:"no_early_access,omitzero"`
	Unlisted      *bool               `json:"unlisted,omitzero"`
	// DrawAt can move until its time has come. Whether the sale is a draw at all is fixed like the terms below.
	DrawAt *time.Time `json:"draw_at,omitzero"`
	NoDraw bool       `json:"no_draw,omitzero"`

	// These terms can change only until the first purchase or entry.
	SKU      *string     `json:"sku,omitzero"`
	Stock    *int64      `json:"stock,omitzero"`
	Currency *string     `json:"currency,omitzero"`
	Mode     *batch.Mode `json:"mode,omitzero"`
	Branches *[]string   `json:"branches,omitzero"`
	// Variants replaces the list. Their names and prices can change at any time.
	Variants *[]Variant `json:"variants,omitzero"`
	// Unused is the gate's word that it has admitted nothing, and admits nothing until the edit is done.
	Unused bool `json:"unused,omitzero"`

	By Author `json:"by,omitzero"`
}

// NeedsUnused reports whether the edit names a term that is fixed by the first purchase.
func (e Edit) NeedsUnused() bool {
	return e.SKU != nil || e.Stock != nil || e.Currency != nil || e.Mode != nil || e.Branches != nil || e.Variants != nil ||
		e.DrawAt != nil || e.NoDraw
}

// Restocking adds units to a sale, or withdraws them, once for each key.
type Restocking struct {
	Sale    string `json:"sale"`
	Variant string `json:"variant,omitzero"`
	Key     string `json:"key"`
	Units   int64  `json:"units"`
	// Free is what the gate had left. Queued purchases have been promised the rest.
	Free int64  `json:"free"`
	By   Author `json:"by,omitzero"`
}

// Deletion asks for a sale that nobody has bought from to be removed.
type Deletion struct {
	Sale string `json:"sale"`
	By   Author `json:"by,omitzero"`
}

// ErrUsed refuses the deletion of a sale.
var ErrUsed = problem.New(problem.Conflict, "the sale has purchases or entries, so it can only be closed")

// ChangeKind says what happened to a sale.
type ChangeKind string

// The kinds of change.
const (
	SaleCreated   ChangeKind = "created"
	SaleUpdated   ChangeKind = "updated"
	SalePaused    ChangeKind = "paused"
	SaleResumed   ChangeKind = "resumed"
	SaleClosed    ChangeKind = "closed"
	SaleRestocked ChangeKind = "restocked"
	SaleRepaired  ChangeKind = "repaired"
	SaleDrawn     ChangeKind = "drawn"
	SaleDeleted   ChangeKind = "deleted"
)

// Change is a change of a sale, with the sale as it was afterwards.
type Change struct {
	Seq  int64      `json:"seq,omitzero"`
	Kind ChangeKind `json:"kind"`
	Sale Sale       `json:"sale"`
	By   Author     `json:"by"`
	At   time.Time  `json:"at"`
}

// Undelivered is what others may not have heard of yet.
type Undelivered struct {
	// Sales have a version that is due to the gate.
	Sales []Sale `json:"sales"`
	// Changes are due to the event log, oldest first.
	Changes []Change `json:"changes"`
}

// Delivery says that the gate has a version of a sale.
type Delivery struct {
	Sale    string `json:"sale"`
	Version int64  `json:"version"`
	// At is a time by Redis's clock at which the gate had it, in Unix milliseconds.
	At int64 `json:"at"`
}

// The calls that change sales, and that carry those changes on.
const (
	CreateSale rpc.Endpoint[Creation, Created] = "/rpc/sales/create"
	EditSale   rpc.Endpoint[Edit, Sale]        = "/rpc/sales/edit"
	Restock    rpc.Endpoint[Restocking, Sale]  = "/rpc/sales/restock"
	DeleteSale rpc.Endpoint[Deletion, Sale]    = "/rpc/sales/delete"
	// ListUndelivered leaves out the versions of the sales that it is given, whose gates cannot be reached.
	ListUndelivered rpc.Endpoint[[]string, Undelivered] = "/rpc/sales/undelivered"
	// ClearSale notes a delivery to the gate. A sale that has changed again stays undelivered.
	ClearSale rpc.Endpoint[Delivery, rpc.None] = "/rpc/sales/clear"
	// ClearChanges deletes changes by their Seq, once the event log has them.
	ClearChanges rpc.Endpoint[[]int64, rpc.None] = "/rpc/sales/clear-changes"
)
