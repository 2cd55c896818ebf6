// Package shopapi holds the types of the public HTTP API, and a client for it.
package shopapi

import (
	"time"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/batch"
	"seckill/order-svc/orderapi"
)

// Orders and payments look the same inside and outside.
type (
	// Order is what a settled purchase becomes.
	Order = orderapi.Order
	// Payment is money that the shop has reported.
	Payment = orderapi.Payment
)

// SaleStatus says whether a sale takes purchases.
type SaleStatus string

// The statuses of a sale.
const (
	Upcoming SaleStatus = "upcoming"
	Open     SaleStatus = "open"
	Paused   SaleStatus = "paused"
	SoldOut  SaleStatus = "sold_out"
	Ended    SaleStatus = "ended"
)

// Sale is a sale's terms and how it stands now.
type Sale struct {
	ID               string     `json:"id"`
	Name             string     `json:"name"`
	SKU              string     `json:"sku"`
	Stock            int64      `json:"stock"`
	Price            int64      `json:"price"`
	Currency         string     `json:"currency"`
	PerBuyerLimit    int        `json:"per_buyer_limit"`
	StartsAt         time.Time  `json:"starts_at"`
	EndsAt           *time.Time `json:"ends_at"`
	PayWithinSeconds int        `json:"pay_within_seconds"`
	Mode             batch.Mode `json:"mode"`
	Now              time.Time  `json:"now"`
	Remaining        int64      `json:"remaining"`
	Status           SaleStatus `json:"status"`
}

// NewSale is the body that creates a sale. A nil field takes its default.
type NewSale struct {
	Name             string     `json:"name"`
	Stock            *int64     `json:"stock"`
	Price            *int64     `json:"price"`
	SKU              string     `json:"sku,omitzero"`
	Currency         string     `json:"currency,omitzero"`
	PerBuyerLimit    *int       `json:"per_buyer_limit,omitzero"`
	StartsAt         *time.Time `json:"starts_at,omitzero"`
	EndsAt           *time.Time `json:"ends_at,omitzero"`
	PayWithinSeconds *int       `json:"pay_within_seconds,omitzero"`
	Mode             batch.Mode `json:"mode,omitzero"`
}

// SaleEdit is the body that changes a sale.
type SaleEdit struct {
	Name     *string    `json:"name,omitzero"`
	Price    *int64     `json:"price,omitzero"`
	StartsAt *time.Time `json:"starts_at,omitzero"`
	EndsAt   End        `json:"ends_at,omitzero"`
}

// End tells a missing ends_at, which changes nothing, from null, which removes the sale's end.
type End struct {
	Set bool
	At  *time.Time
}

// MarshalJSON writes the time, or null.
func (e End) MarshalJSON() ([]byte, error) {
	if e.At == nil {
		return []byte("null"), nil
	}
	return e.At.MarshalJSON()
}

// UnmarshalJSON reads a time, or null.
func (e *End) UnmarshalJSON(text []byte) error {
	*e = End{Set: true}
	if string(text) == "null" {
		return nil
	}
	e.At = new(time.Time)
	return decodeTime(text, e.At)
}

// Restock is the body that adds units to a sale or, below zero, withdraws them.
type Restock struct {
	Units int64 `json:"units"`
}

// NewPurchase is the optional body of a purchase.
type NewPurchase struct {
	Quantity  *int              `json:"quantity,omitzero"`
	AddressID string            `json:"address_id,omitzero"`
	Metadata  map[string]string `json:"metadata,omitempty"`
}

// PurchaseStatus is where a purchase stands. It leaves Queued once.
type PurchaseStatus string

// The statuses of a purchase.
const (
	Queued  PurchaseStatus = "queued"
	Ordered PurchaseStatus = "ordered"
	Failed  PurchaseStatus = "failed"
)

// Purchase is a buyer's admitted request for units.
type Purchase struct {
	ID       string         `json:"id"`
	SaleID   string         `json:"sale_id"`
	Quantity int            `json:"quantity"`
	Status   PurchaseStatus `json:"status"`
	Reason   string         `json:"reason,omitzero"`
	// Buyer and GID are for operators. A purchase has no gid until a transaction has written it.
	Buyer string `json:"buyer,omitzero"`
	GID   string `json:"gid,omitzero"`
}

// PaymentReport is the body that reports a payment.
type PaymentReport struct {
	Reference string `json:"reference"`
	Amount    *int64 `json:"amount"`
}

// Refund is the optional body of a refund.
type Refund struct {
	Restock *bool `json:"restock,omitzero"`
}

// Stats sets a sale's gate and stock row side by side. It is cheap enough to poll.
type Stats struct {
	Now time.Time `json:"now"`
	// GateBuilt is false while Redis has no gate for the sale.
	GateBuilt     bool  `json:"gate_built"`
	GateRemaining int64 `json:"gate_remaining"`
	// Queued counts purchases that are admitted and not yet settled.
	Queued int64 `json:"queued"`
	// Ordered counts the purchases settled as orders since Redis last lost its data. Its slope is orders per second.
	Ordered   int64 `json:"ordered"`
	Total     int64 `json:"total"`
	Available int64 `json:"available"`
}

// Barriers is the barrier rows of one gid in each database.
type Barriers struct {
	Stock []barrierapi.Row `json:"stock"`
	Order []barrierapi.Row `json:"order"`
}

// Audit compares a sale's gate and both databases.
type Audit struct {
	SaleID string `json:"sale_id"`
	// Settled is true if nothing was in flight, so that everything could be compared.
	Settled  bool     `json:"settled"`
	InFlight []string `json:"in_flight"`
	// Consistent is true if no problem was found.
	Consistent bool      `json:"consistent"`
	Problems   []Finding `json:"problems"`
	// Repaired lists what a repair has just put right.
	Repaired      []Finding `json:"repaired,omitzero"`
	Total         int64     `json:"total"`
	Available     int64     `json:"available"`
	GateRemaining int64     `json:"gate_remaining"`
	// HoldUnits sums units by the state of their holds, and OrderUnits by the status of their orders.
	HoldUnits  map[string]int64 `json:"hold_units"`
	OrderUnits map[string]int64 `json:"order_units"`
}

// Finding is one kind of damage, with the purchases that it touches.
type Finding struct {
	Kind      string   `json:"kind"`
	Detail    string   `json:"detail"`
	GID       string   `json:"gid,omitzero"`
	Purchases []string `json:"purchases"`
	// Repair says what a repair would do, or why it takes a person.
	Repair string `json:"repair"`
}
