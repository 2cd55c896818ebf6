// Package barrierapi is what callers of a branch need to know about its barrier.
package barrierapi

import (
	"time"

	"seckill/internal/batch"
	"seckill/internal/rpc"
)

// CredentialHeader carries the branch secret's signature of the gid. DTM stores and shows
// headers, so the value is good for that gid alone.
const CredentialHeader = "Seckill-Branch-Credential" //nolint:gosec // a header's name

// FenceParameter marks an undo that the settler sends itself, for a transaction that DTM has
// given up. A branch whose work buyers can already see refuses it with 409.
const FenceParameter = "fence"

// Reply is the body of a branch's 200.
type Reply struct {
	// Refusal, in the reply to an undo, is what the action was refused for. It is nil if it was not.
	Refusal *batch.Refusal `json:"refusal,omitzero"`
}

// Row is one row of a barrier table.
type Row struct {
	GID      string `json:"gid" gorm:"column:gid"`
	BranchID string `json:"branch_id"`
	Op       string `json:"op"`
	// Reason is the op of the call that wrote the row. It differs from Op when an undo came before its action.
	Reason    string         `json:"reason"`
	Refusal   *batch.Refusal `json:"refusal,omitzero" gorm:"serializer:json"`
	CreatedAt time.Time      `json:"created_at" gorm:"column:create_time"`
}

// The calls that every service with a barrier answers.
const (
	// Rows lists the barrier rows of a gid.
	Rows rpc.Endpoint[string, []Row] = "/rpc/barrier/rows"
	// Purge deletes a bounded number of rows written before a time, and says how many.
	Purge rpc.Endpoint[time.Time, int64] = "/rpc/barrier/purge"
)
