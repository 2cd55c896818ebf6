// Package barrierapi is the protocol between a branch and its callers: the names in a request,
// the credential, and the replies. Packages barrier and flow both speak it.
package barrierapi

import (
	"time"

	"seckill/internal/secret"
)

// Pattern is a kind of global transaction.
type Pattern string

// The patterns. All but AT, which DTM runs as a TCC, are spelled as in DTM's trans_type.
const (
	Saga    Pattern = "saga"
	TCC     Pattern = "tcc"
	XA      Pattern = "xa"
	AT      Pattern = "at"
	Message Pattern = "msg"
)

// Op is what one call asks of a branch.
type Op string

// The ops, spelled as DTM spells them.
const (
	Action     Op = "action"     // does the work of a saga, an XA or a message
	Compensate Op = "compensate" // takes back a saga's action
	Try        Op = "try"        // reserves, in a TCC or an AT
	Confirm    Op = "confirm"    // makes a try final
	Cancel     Op = "cancel"     // takes back a try
	Commit     Op = "commit"     // commits a prepared XA branch
	Rollback   Op = "rollback"   // rolls back a prepared XA branch
	Check      Op = "msg"        // asks a message's sender whether its local transaction committed
)

// IsUndo reports whether the op takes work back.
func (op Op) IsUndo() bool { return op == Compensate || op == Cancel || op == Rollback }

const (
	// CredentialHeader carries the gid's signature by the secret that all branches share.
	CredentialHeader = "Seckill-Branch-Credential" //nolint:gosec // a header's name
	// CredentialParameter carries the gid's signature by a secret of the branch's own. It travels
	// in the URL because DTM sends the same headers to every branch.
	CredentialParameter = "credential"
	// PatternParameter is "at" in the URL of a branch whose TCC is an AT.
	PatternParameter = "pattern"
	// FenceParameter marks an undo that the caller sends itself, for a transaction that DTM has given up.
	FenceParameter = "fence"
)

// Sign returns the credential of a gid: its HMAC-SHA256 by a secret key, in hex.
// DTM stores and shows credentials, so each is good for one gid alone.
func Sign(key, gid string) string { return secret.Pair{Current: key}.Sign(gid) }

// NotSent is the body of a 409 to a message's check, if the sender has neither committed nor refused.
const NotSent = "the sender's local transaction did not commit"

// Reply is the body of a branch's answer to an undo.
type Reply struct {
	// Refusal is what the branch refused the work for. It is nil if it did not refuse.
	Refusal *Refusal `json:"refusal,omitzero"`
	// Irreversible comes with a 409, from a branch whose work can no longer be taken back.
	Irreversible bool `json:"irreversible,omitzero"`
}

// Row is one row of a barrier table.
type Row struct {
	GID      string `json:"gid" gorm:"column:gid"`
	BranchID string `json:"branch_id"`
	Op       string `json:"op"`
	// Reason is the op of the call that wrote the row. It differs from Op when an undo came before its action.
	Reason    string    `json:"reason"`
	Refusal   *Refusal  `json:"refusal,omitzero" gorm:"serializer:json"`
	CreatedAt time.Time `json:"created_at" gorm:"column:create_time"`
}

// Decision is what a coordinator has decided for a gid.
type Decision int

// The decisions.
const (
	Undecided Decision = iota
	ToCommit
	ToRollBack
)
