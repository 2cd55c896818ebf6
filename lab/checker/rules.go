package checker

import "fmt"

// Promise is one of the promises of docs/guarantees.md.
type Promise string

// The promises. The rows alone can show a breach of the first three and the last.
// The others are about what clients were told, which the chaos run records.
const (
	NeverOversold  Promise = "Promise 1, never oversold"
	NeverOverLimit Promise = "Promise 2, never over the limit"
	BothOrNeither  Promise = "Promise 3, both or neither"
	EndsOnce       Promise = "Promise 4, a purchase ends once"
	NeverUndersold Promise = "Promise 5, never undersold"
	RetriesAreSafe Promise = "Promise 6, retries are safe"
	MoneyIsKept    Promise = "Promise 7, money is never dropped"
)

// Breach is one place where the rows break a promise.
type Breach struct {
	Promise Promise
	// Kind is the same text for all breaches of one rule, and Detail gives this one's rows.
	Kind, Detail string
	// Purchase is empty if the breach is about a sale or a buyer.
	Purchase string
}

// HoldStates says where an order's hold stands, by the order's status, once no work is in flight.
var HoldStates = map[string]string{"unpaid": "held", "paid": "sold", "cancelled": "released", "expired": "released", "refunded": "released"}

// stock names the units of one variant or, with none, of a whole sale.
type stock struct{ sale, variant string }

// Bounds checks promises 1 and 2. Each rests on one database, so they must hold at any moment.
func (b Books) Bounds() (found []Breach) {
	held, ordered := map[stock]int64{}, map[Claim]int64{}
	for _, hold := range b.Holds {
		if held[stock{sale: hold.Sale}] += hold.Units(); hold.Variant != "" {
			held[stock{hold.Sale, hold.Variant}] += hold.Units()
		}
	}
	addsUp := func(of stock, total, available int64) {
		if available < 0 || total != available+held[of] {
			found = append(found, Breach{Promise: NeverOversold, Kind: "the stock is below zero or does not add up",
				Detail: fmt.Sprintf("%v: total %d, available %d, units in live holds %d", of, total, available, held[of])})
		}
	}
	for id, sale := range b.Sales {
		addsUp(stock{sale: id}, sale.Total, sale.Available)
	}
	for _, variant := range b.Variants {
		addsUp(stock{variant.Sale, variant.ID}, variant.Total, variant.Available)
	}
	for _, order := range b.Orders {
		ordered[Claim{Sale: order.Sale, Buyer: order.Buyer}] += order.Units()
	}
	for who, units := range ordered {
		if sale := b.Sales[who.Sale]; sale != nil && units > sale.Limit {
			found = append(found, Breach{Promise: NeverOverLimit, Kind: "a buyer's live orders pass the limit",
				Detail: fmt.Sprintf("%s: %q has %d units, and the limit is %d", who.Sale, who.Buyer, units, sale.Limit)})
		}
	}
	return found
}

// Pairs checks promise 3, which holds only while no work is in flight.
func (b Books) Pairs() (found []Breach) {
	for id, hold := range b.Holds {
		if b.Orders[id] == nil && hold.State != "failed" {
			found = append(found, b.breach(BothOrNeither, "a hold has no order", id))
		}
	}
	for id, order := range b.Orders {
		switch hold := b.Holds[id]; {
		case hold == nil || hold.State == "failed":
			found = append(found, b.breach(BothOrNeither, "an order has no hold", id))
		case hold.Claim != order.Claim || hold.Variant != order.Variant || hold.GID != order.GID:
			found = append(found, b.breach(BothOrNeither, "an order differs from its hold", id))
		case hold.State != HoldStates[order.Status] || hold.Units() != order.Units():
			found = append(found, b.breach(BothOrNeither, "a hold has not followed its order", id))
		}
	}
	return found
}

func (b Books) breach(promise Promise, kind, id string) Breach {
	return Breach{Promise: promise, Kind: kind, Purchase: id, Detail: fmt.Sprintf("%s; %s", b.Holds[id], b.Orders[id])}
}
