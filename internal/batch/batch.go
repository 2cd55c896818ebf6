// Package batch is the payload of a global transaction. The stock and order branches get all of it,
// and an added branch the purchases that need it.
package batch

import "iter"

// MaxBytes bounds an encoded batch: DTM's SQL store keeps a payload in a 65,535-byte column.
const MaxBytes = 60_000

// Mode is the kind of global transaction that settles a sale's purchases.
type Mode string

// The modes, spelled as DTM spells them.
const (
	Saga Mode = "saga"
	TCC  Mode = "tcc"
)

// Batch is purchases that are settled together. It may span sales.
type Batch []Lot

// Lot is the purchases of one sale that were admitted on the same terms.
type Lot struct {
	Terms Terms `json:"terms"`
	// At is when the gate admitted the lot's first purchase, in Unix milliseconds.
	At        int64      `json:"at"`
	Purchases []Purchase `json:"purchases"`
}

// Terms is what a sale offered at the moment of a purchase.
type Terms struct {
	Sale string `json:"sale"`
	// Variant is empty in a sale without variants.
	Variant   string `json:"variant,omitzero"`
	SKU       string `json:"sku,omitzero"`
	Mode      Mode   `json:"mode"`
	Price     int64  `json:"price"`
	Currency  string `json:"currency"`
	Limit     int    `json:"limit"`
	PayWithin int    `json:"pay_within"`
	// Epoch rises each time Redis loses its data. The stock database refuses lots of an earlier one.
	Epoch int64 `json:"epoch"`
	// Branches are the keys of the added branches that each purchase must pass, whatever its metadata.
	Branches []string `json:"branches,omitempty"`
}

// Purchase is one buyer's request for units.
type Purchase struct {
	ID       string `json:"id"`
	Buyer    string `json:"buyer"`
	Quantity int    `json:"qty"`
	// Hash tells a replay from another request under the same key. It is empty for one plain unit.
	Hash      string            `json:"hash,omitzero"`
	AddressID string            `json:"address,omitzero"`
	Metadata  map[string]string `json:"metadata,omitempty"`
	// Delay is how many milliseconds after its lot's At the gate admitted the purchase.
	Delay int64 `json:"dt,omitzero"`
}

// AdmittedAt is when the gate admitted one of the lot's purchases, in Unix milliseconds.
func (l *Lot) AdmittedAt(purchase *Purchase) int64 { return l.At + purchase.Delay }

// All yields each purchase with its lot, in order.
func (b Batch) All() iter.Seq2[*Lot, *Purchase] {
	return func(yield func(*Lot, *Purchase) bool) {
		for i := range b {
			for j := range b[i].Purchases {
				if !yield(&b[i], &b[i].Purchases[j]) {
					return
				}
			}
		}
	}
}

// Len is the number of purchases.
func (b Batch) Len() (n int) {
	for _, lot := range b {
		n += len(lot.Purchases)
	}
	return n
}

// IDs lists the purchases' ids, in order.
func (b Batch) IDs() []string {
	ids := make([]string, 0, b.Len())
	for _, purchase := range b.All() {
		ids = append(ids, purchase.ID)
	}
	return ids
}

// Filter returns the purchases that keep accepts, in order.
func (b Batch) Filter(keep func(*Lot, *Purchase) bool) (kept Batch) {
	for i := range b {
		part := Lot{Terms: b[i].Terms, At: b[i].At}
		for j := range b[i].Purchases {
			if keep(&b[i], &b[i].Purchases[j]) {
				part.Purchases = append(part.Purchases, b[i].Purchases[j])
			}
		}
		if len(part.Purchases) > 0 {
			kept = append(kept, part)
		}
	}
	return kept
}

// OfSale returns the lots of one sale.
func (b Batch) OfSale(sale string) (lots Batch) {
	for _, lot := range b {
		if lot.Terms.Sale == sale {
			lots = append(lots, lot)
		}
	}
	return lots
}

// Partition sorts the purchases into one batch for each kind, in the order in which the kinds first appear.
func (b Batch) Partition(kindOf func(*Lot, *Purchase) string) (parts []Batch) {
	places, lastLots := map[string]int{}, []*Lot{}
	for lot, purchase := range b.All() {
		kind := kindOf(lot, purchase)
		at, seen := places[kind]
		if !seen {
			at, places[kind], parts, lastLots = len(parts), len(parts), append(parts, nil), append(lastLots, nil)
		}
		if lastLots[at] != lot {
			lastLots[at], parts[at] = lot, append(parts[at], Lot{Terms: lot.Terms, At: lot.At})
		}
		last := &parts[at][len(parts[at])-1]
		last.Purchases = append(last.Purchases, *purchase)
	}
	return parts
}
