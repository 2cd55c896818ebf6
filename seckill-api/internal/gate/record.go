package gate

import (
	"fmt"
	"strconv"
	"strings"

	"seckill/internal/batch"
	"seckill/stock-svc/stockapi"
)

// This file and lua/lib/record.lua are the only places that know the format of a gate's records.

// Verdict is what the gate knows of a purchase's outcome.
type Verdict string

// The verdicts. Ordered and Failed are written only after the databases have that outcome.
const (
	// Absent means that the gate has no record of the purchase.
	Absent  Verdict = ""
	Queued  Verdict = "queued"
	Ordered Verdict = "ordered"
	Failed  Verdict = "failed"
	// Undecided is for a hold that a rebuild found. Only the order database can tell whether it has its order.
	Undecided Verdict = "undecided"
	// Stranded is for a purchase that was admitted, and that neither the queue nor the stock database has.
	// It keeps no units, and its key is free again. The record stays for the audit to name.
	Stranded Verdict = "stranded"
)

var verdictsByLetter = map[string]Verdict{"q": Queued, "o": Ordered, "f": Failed, "u": Undecided, "s": Stranded}

// Record is a purchase as the gate has it.
type Record struct {
	ID      string
	Variant string
	Verdict Verdict
	Reason  string
	// Units is the part of Quantity that the purchase still has.
	Units, Quantity int
	Hash            string
	// At is when the purchase was admitted, in Unix milliseconds.
	At       int64
	previous string
}

// A rebuild puts this in place of a queued record's reason.
const heldMark = "held"

// MayHaveEnded reports whether a rebuild found a hold for a purchase that is queued. A failover
// may then have lost its outcome, which its buyer may have heard, so the databases must be asked.
func (r Record) MayHaveEnded() bool { return r.Verdict == Queued && r.Reason == heldMark }

const purchasePrefix, buyerPrefix = "p:", "b:"

func purchaseField(id, buyer string) string { return purchasePrefix + id + ":" + buyer }

func buyerField(buyer string) string { return buyerPrefix + buyer }

// isID reports whether a text can stand in a field. With a colon, the end of an id could pass for the start of a buyer.
func isID(id string) bool { return !strings.Contains(id, ":") }

// parseField returns the buyer of a record's field, and the purchase's id or "". The gate's own fields are no records.
func parseField(field string) (id, buyer string, isRecord bool) {
	if rest, isPurchase := strings.CutPrefix(field, purchasePrefix); isPurchase {
		return strings.Cut(rest, ":")
	}
	buyer, isRecord = strings.CutPrefix(field, buyerPrefix)
	return "", buyer, isRecord
}

func (r Record) encode() string {
	if r.Verdict == Absent {
		return ""
	}
	return strings.Join([]string{
		string(r.Verdict[:1]), strconv.Itoa(r.Units), strconv.Itoa(r.Quantity), strconv.FormatInt(r.At, 10), r.previous, r.Hash, r.Reason, r.Variant,
	}, "|")
}

func parseRecord(id, text string) (Record, error) {
	if text == "" {
		return Record{}, nil
	}
	parts := strings.SplitN(text, "|", 8)
	if len(parts) != 8 || verdictsByLetter[parts[0]] == Absent {
		return Record{}, fmt.Errorf("the gate's record of %s is damaged", id)
	}
	return Record{
		ID: id, Verdict: verdictsByLetter[parts[0]], Units: int(number(parts[1])), Quantity: int(number(parts[2])), At: number(parts[3]),
		previous: parts[4], Hash: parts[5], Reason: parts[6], Variant: parts[7],
	}, nil
}

func parseBuyerUnits(text string) int {
	units, _, _ := strings.Cut(text, "|")
	return int(number(units))
}

func queuedRecord(lot *batch.Lot, purchase *batch.Purchase) Record {
	return Record{
		ID: purchase.ID, Variant: lot.Terms.Variant, Verdict: Queued, Units: purchase.Quantity, Quantity: purchase.Quantity,
		Hash: purchase.Hash, At: lot.AdmittedAt(purchase),
	}
}

// inLineWith returns the record that a hold calls for. It keeps what only the gate knows: that an unpaid
// hold has its order, and the purchase's place among its buyer's.
func (r Record) inLineWith(hold stockapi.Hold) Record {
	right := Record{
		ID: hold.ID, Variant: hold.Variant, Verdict: Undecided, Units: int(hold.LiveUnits()), Quantity: hold.Quantity,
		Hash: hold.Hash, At: max(hold.At, 0), previous: r.previous,
	}
	if r.Verdict != Absent {
		right.At = r.At
	}
	switch {
	case hold.State == stockapi.Failed:
		right.Verdict, right.Reason = Failed, hold.Reason
	case hold.State == stockapi.Sold || hold.State == stockapi.Released || r.Verdict == Ordered:
		right.Verdict = Ordered
	}
	return right
}

// agreesWith reports whether the record needs no change. An undecided one need not follow its hold to Ordered.
func (r Record) agreesWith(hold stockapi.Hold) bool {
	right := r.inLineWith(hold)
	if r.Verdict == Undecided && right.Verdict == Ordered {
		right.Verdict = Undecided
	}
	return r == right
}
