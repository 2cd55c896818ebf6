package checker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"seckill/internal/draw"
)

// FairDraw is the promise of docs/drops.md.
const FairDraw Promise = "A draw gives units out in the order of its seed"

// Entry is a buyer's entry in a draw. Its State is open until it has won, lost or been withdrawn.
type Entry struct {
	Claim
	Variant, Ticket, State string
}

// DrawnSale is what the rules of a draw need to know of its sale. Selling means neither paused nor over.
type DrawnSale struct {
	ID, Seed string
	Selling  bool
}

// Draws is books from Read, with the entries of their sales.
type Draws struct {
	Books
	Drawn   map[string]*DrawnSale
	Entries []*Entry
}

// ReadDraws is Read for sales that are draws.
func (d Databases) ReadDraws(ctx context.Context, sales ...string) (b Draws, err error) {
	b.Books, err = d.Read(ctx, sales...)
	db := d.Stock.WithContext(ctx)
	return b, errors.Join(err,
		index(&b.Drawn, func(s *DrawnSale) string { return s.ID },
			db.Table("sales").Select("id, seed, NOT (paused OR closed OR (ends_at < NOW()) IS TRUE) AS selling").Where("id IN ?", sales)),
		db.Table("entries").Select("sale_id AS sale, buyer, quantity, variant, ticket, state").Where("sale_id IN ?", sales).Find(&b.Entries).Error)
}

// Turns checks who has won. It holds only while no work is in flight.
func (b Draws) Turns() (found []Breach) {
	blame := func(kind string, entry *Entry) {
		found = append(found, Breach{Promise: FairDraw, Kind: kind, Detail: fmt.Sprintf("%+v; %s", *entry, b.Orders[draw.PurchaseID(entry.Ticket)])})
	}
	drawn, smallestWaiting := map[string]bool{}, map[stock]*Entry{}
	for _, entry := range b.rankedEntries() {
		id, item := draw.PurchaseID(entry.Ticket), stock{entry.Sale, entry.Variant}
		order, ahead := b.Orders[id], smallestWaiting[item]
		drawn[id] = true
		switch {
		case (entry.State == "won") != (order != nil) || order != nil && (order.Claim != entry.Claim || b.variantOf(id) != entry.Variant):
			blame("an entry and its order disagree", entry)
		case order != nil && (b.Drawn[entry.Sale].Seed == "" || ahead != nil && ahead.Quantity <= entry.Quantity):
			blame("an entry has won out of turn", entry)
		case entry.State == "open" && (ahead == nil || entry.Quantity < ahead.Quantity):
			smallestWaiting[item] = entry
		}
	}
	for id, order := range b.Orders {
		if waiting := smallestWaiting[stock{order.Sale, b.variantOf(id)}]; !drawn[id] && waiting != nil && waiting.Quantity <= order.Quantity {
			blame("the public has bought units that an entry was waiting for", waiting)
		}
	}
	for item, waiting := range smallestWaiting {
		if sale := b.Drawn[item.sale]; sale.Seed != "" && sale.Selling && b.available(item) >= int64(waiting.Quantity) {
			blame("an entry is waiting though its units are free", waiting)
		}
	}
	return found
}

func (b Books) variantOf(purchase string) string {
	if hold := b.Holds[purchase]; hold != nil {
		return hold.Variant
	}
	return ""
}

func (b Books) available(of stock) int64 {
	for _, variant := range b.Variants {
		if (stock{variant.Sale, variant.ID}) == of {
			return variant.Available
		}
	}
	return b.Sales[of.sale].Available
}

// rankedEntries works the order out from each sale's seed, and does not trust the stored scores.
func (b Draws) rankedEntries() []*Entry {
	entries, scores := slices.Clone(b.Entries), map[*Entry][]byte{}
	for _, entry := range b.Entries {
		scores[entry] = draw.Scorer(b.Drawn[entry.Sale].Seed)(entry.Ticket)
	}
	slices.SortFunc(entries, func(a, b *Entry) int { return bytes.Compare(scores[a], scores[b]) })
	return entries
}
