package stockapi

import (
	"time"

	"seckill/internal/claims"
	"seckill/internal/draw"
	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/internal/rpc"
)

// Draw is the part of a sale that gives its units out by lot. It is zero in a sale that has none.
type Draw struct {
	DrawAt     *time.Time `json:"draw_at,omitzero"`
	Commitment string     `json:"commitment,omitzero"`
	// Seed is empty until the sale is drawn. The commit that sets it also closes the entries.
	Seed string `json:"seed,omitzero"`
	// Entries counts the tickets given out. It does not raise the sale's version.
	Entries int64 `json:"entries,omitzero"`
	// SmallestWaiting has, for each variant with waiting entries, the fewest units that one of them asks for.
	// The public may buy a variant only while fewer units than that are free.
	SmallestWaiting map[string]int `json:"smallest_waiting,omitempty" gorm:"serializer:json"`
}

// Drawn reports whether the draw has been made.
func (d Draw) Drawn() bool { return d.Seed != "" }

// EntryKey names a buyer's one entry in a sale.
type EntryKey struct {
	Sale  string `json:"sale"`
	Buyer string `json:"buyer"`
}

// Wish is the purchase that an entry becomes if it wins.
type Wish struct {
	Variant   string            `json:"variant,omitzero"`
	Quantity  int               `json:"qty"`
	AddressID string            `json:"address,omitzero"`
	Metadata  map[string]string `json:"metadata,omitempty" gorm:"serializer:json"`
}

// Application asks for an entry, or for a new wish in the one that the buyer has.
type Application struct {
	EntryKey
	Wish
	// Price, if set, is the unit price that the buyer saw.
	Price  *int64      `json:"price,omitzero"`
	Claims claims.Text `json:"claims,omitzero"`
}

// Entry is a buyer's entry as it stands.
type Entry struct {
	Wish
	Buyer  string      `json:"buyer,omitzero"`
	Ticket string      `json:"ticket"`
	Status draw.Status `json:"status"`
	// Place counts from 1 among those who wait for the same variant.
	Place int64 `json:"place,omitzero"`
	// Offered is set on a waiting entry whose purchase is being made, or has just been.
	Offered bool `json:"offered,omitzero"`
}

// EntryReply is one call's own answer, in a group of calls.
type EntryReply struct {
	Entry   Entry          `json:"entry,omitzero"`
	Refusal *problem.Error `json:"refusal,omitzero"`
}

// Progress tells a draw how the purchases of some offered entries have ended. It names them by buyer.
type Progress struct {
	Sale string   `json:"sale"`
	Won  []string `json:"won,omitempty"`
	Lost []string `json:"lost,omitempty"`
}

// Offers is the entries that units are set aside for, in rank order, and their sale.
type Offers struct {
	Sale    Sale    `json:"sale"`
	Entries []Entry `json:"entries"`
}

// ResultQuery asks for a page of a drawn sale's entries.
type ResultQuery struct {
	Sale string       `json:"sale"`
	Page page.Request `json:"page"`
}

// The calls about draws. Those that take a list answer each of its members, in order.
const (
	// Enter takes at most one application of a buyer for each sale.
	Enter       rpc.Endpoint[[]Application, []EntryReply]         = "/rpc/draws/enter"
	ReadEntries rpc.Endpoint[[]EntryKey, []EntryReply]            = "/rpc/draws/entries"
	Withdraw    rpc.Endpoint[[]EntryKey, []EntryReply]            = "/rpc/draws/withdraw"
	ListResults rpc.Endpoint[ResultQuery, page.List[draw.Result]] = "/rpc/draws/results"
	// DueDraws lists the sales that AdvanceDraw has work for.
	DueDraws rpc.Endpoint[rpc.None, []string] = "/rpc/draws/due"
	// AdvanceDraw makes the draw if it is due, records the progress, and offers the free units to the
	// next entries. It returns an offer again and again until it hears how its purchase has ended.
	AdvanceDraw rpc.Endpoint[Progress, Offers] = "/rpc/draws/advance"
)
