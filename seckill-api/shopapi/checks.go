package shopapi

import (
	"seckill/barrier-sql/barrierapi"
	"seckill/internal/batch"
)

// The routes that check on the system.
var (
	CheckHealth = route[None, Health]("health", "GET /healthz", Anyone,
		"Check that the process is alive")
	CheckReadiness = route[None, Health]("readiness", "GET /readyz", Anyone,
		"Check that purchases can queue")
	GetOpenAPI = route[None, map[string]any]("getOpenAPI", "GET /openapi.json", Anyone,
		"Read this document")
	AuditSale = route[SalePath, Audit]("auditSale", "GET /v1/admin/sales/{sale}/audit", Viewer,
		"Compare a sale's gate and both databases")
	RepairSale = route[RepairRequest, Audit]("repairSale", "POST /v1/admin/sales/{sale}/repair", Admin,
		"Put right what the audit finds, and audit again")
	GetBarriers = route[TransactionPath, Barriers]("getBarriers", "GET /v1/admin/transactions/{gid}/barriers", Viewer,
		"Read a transaction's barrier rows in both databases")
)

// RepairRequest is the input of RepairSale.
type RepairRequest = ToSale[RepairOptions]

// RepairOptions is the optional body of a repair.
type RepairOptions struct {
	Branch batch.Remedy `json:"branch,omitzero" enum:"moved,gone" doc:"For an added branch that does not take an undo. moved sends the undo to the URL that the branch has now. gone goes on without it, if the branch no longer has that URL."`
}

// Health is the reply of a probe that passes.
type Health struct {
	Status string `json:"status"`
}

// TransactionPath names a global transaction.
type TransactionPath struct {
	GID string `path:"gid"`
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
	Branch    string   `json:"branch,omitzero" doc:"The key of the added branch that is at fault."`
	Purchases []string `json:"purchases"`
	// Repair says what a repair would do, or why it takes a person.
	Repair string `json:"repair"`
}
