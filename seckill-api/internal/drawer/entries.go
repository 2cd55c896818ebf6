package drawer

import (
	"context"

	"seckill/internal/crowd"
	"seckill/internal/draw"
	"seckill/internal/group"
	"seckill/internal/rpc"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/internal/outcomes"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

const (
	maxGroupSize  = 900
	maxGroupBytes = 4 << 20
	maxWaiting    = 16_384
	// While one group commits, the next is on its way.
	lanes = 2
)

// Entries serves entrants. Their calls go to the stock database in groups, and never touch Redis.
type Entries struct {
	orders             rpc.Client
	entering           *group.Queue[stockapi.Application, stockapi.Entry]
	reads, withdrawals *group.Queue[stockapi.EntryKey, stockapi.Entry]
}

// NewEntries returns the entrants' side of draws.
func NewEntries(databases outcomes.Finder) *Entries {
	stock := databases.Stock
	keyOf := func(key stockapi.EntryKey) []string { return []string{key.Sale + " " + key.Buyer} }
	entering, reads, withdrawals := grouped(stock, stockapi.Enter), grouped(stock, stockapi.ReadEntries), grouped(stock, stockapi.Withdraw)
	entering.Keys, withdrawals.Keys = func(a stockapi.Application) []string { return keyOf(a.EntryKey) }, keyOf
	entering.Bytes, entering.MaxBytes = mostBytesOf, maxGroupBytes
	// With one lane, a crowd that polls leaves the winners' orders room.
	reads.Lanes = 1
	return &Entries{orders: databases.Orders, entering: group.New(entering), reads: group.New(reads), withdrawals: group.New(withdrawals)}
}

// mostBytesOf bounds an application's JSON without encoding it. An escape turns one byte into six at most.
func mostBytesOf(a stockapi.Application) int {
	const namesAndNumbers, ofPair = 200, 6
	text := len(a.Sale) + len(a.Buyer) + len(a.Variant) + len(a.AddressID) + len(a.Claims)
	for name, value := range a.Metadata {
		text += len(name) + len(value) + ofPair
	}
	return namesAndNumbers + 6*text
}

func grouped[In any](stock rpc.Client, endpoint rpc.Endpoint[[]In, []stockapi.EntryReply]) group.Config[In, stockapi.Entry] {
	run := func(ctx context.Context, members []*group.Member[In, stockapi.Entry]) error {
		ins := make([]In, len(members))
		for i, member := range members {
			ins[i] = member.In
		}
		replies, err := endpoint.Call(crowd.Mark(ctx), stock, ins)
		for i, reply := range replies {
			if members[i].Out = reply.Entry; reply.Refusal != nil {
				members[i].Err = reply.Refusal
			}
		}
		return err
	}
	return group.Config[In, stockapi.Entry]{
		Run: run, IsOutage: func(error) bool { return true }, MaxSize: maxGroupSize, MaxWaiting: maxWaiting, Lanes: lanes, Timeout: rpc.Timeout,
	}
}

// Enter makes a buyer's entry, or changes it.
func (e *Entries) Enter(ctx context.Context, application stockapi.Application) (shopapi.Entry, error) {
	entry, err := e.entering.Do(ctx, application)
	return entryOf(application.Sale, entry), err
}

// Withdraw takes a buyer's entry out of the draw.
func (e *Entries) Withdraw(ctx context.Context, key stockapi.EntryKey) (shopapi.Entry, error) {
	entry, err := e.withdrawals.Do(ctx, key)
	return entryOf(key.Sale, entry), err
}

// Read returns a buyer's entry. It is won from the moment that its order exists, which the draw hears of a little later.
func (e *Entries) Read(ctx context.Context, key stockapi.EntryKey) (shopapi.Entry, error) {
	entry, err := e.reads.Do(ctx, key)
	if err == nil && entry.Offered {
		var orders []string
		if orders, err = orderapi.Existing.Call(ctx, e.orders, []string{draw.PurchaseID(entry.Ticket)}); len(orders) > 0 {
			entry.Status, entry.Place = draw.Won, 0
		}
	}
	return entryOf(key.Sale, entry), err
}

func entryOf(sale string, entry stockapi.Entry) shopapi.Entry {
	shown := shopapi.Entry{
		SaleID: sale, Ticket: entry.Ticket, Variant: entry.Variant, Quantity: entry.Quantity,
		AddressID: entry.AddressID, Metadata: entry.Metadata, Status: entry.Status, Place: entry.Place,
	}
	if entry.Status == draw.Won {
		shown.PurchaseID = draw.PurchaseID(entry.Ticket)
	}
	return shown
}
