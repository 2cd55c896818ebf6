package stockapi

import (
	"crypto/sha1" //nolint:gosec // It is the one hash that Redis's Lua has, and a buyer gains nothing from a collision.
	"encoding/hex"
	"time"

	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/internal/rpc"
)

// ErrNotEligible does not say which rule applied, so that it tells a blocked buyer nothing.
var ErrNotEligible = problem.New(problem.NotEligible, "this buyer may not take part in the sale")

// Block says whether a buyer is kept out of every sale.
type Block struct {
	// Digest stands for the buyer, so that a block outlasts the erasure of their id.
	Digest  string `json:"digest" gorm:"primaryKey"`
	Buyer   string `json:"buyer,omitzero"`
	Blocked bool   `json:"blocked"`
	// Seq rises with each change of any block, in the order of their commits.
	Seq int64 `json:"seq"`
	Author
	At time.Time `json:"at"`
}

// DigestOf returns the name that a buyer has in the list of blocks.
func DigestOf(buyer string) string {
	sum := sha1.Sum([]byte(buyer)) //nolint:gosec // See the import.
	return hex.EncodeToString(sum[:])
}

// MaxBlockChanges bounds a reply of BlocksSince.
const MaxBlockChanges = 1000

// Erasure replaces a buyer's id with a pseudonym.
type Erasure struct {
	Buyer     string `json:"buyer"`
	Pseudonym string `json:"pseudonym"`
}

// The calls about a buyer in all sales.
const (
	// SetBlock needs Buyer, Blocked and the Author. A block makes the buyer's open entries lose.
	SetBlock rpc.Endpoint[Block, Block] = "/rpc/buyers/block"
	// BlocksSince lists the blocks and their removals after a Seq, oldest first.
	BlocksSince rpc.Endpoint[int64, []Block] = "/rpc/buyers/blocks-since"
	// ListBlocks lists the blocks that are in force, newest first.
	ListBlocks rpc.Endpoint[page.Request, page.List[Block]] = "/rpc/buyers/blocks"
	// Erase renames the buyer's holds and entries, and makes the open entries lose. It can be repeated,
	// and is a conflict while an entry is becoming an order. It returns the ids of the pseudonym's holds, by sale.
	Erase rpc.Endpoint[Erasure, map[string][]string] = "/rpc/buyers/erase"
)
