package shopcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"seckill/internal/draw"
	"seckill/internal/loop"
	"seckill/internal/page"
	"seckill/seckill-api/shopapi"
)

const (
	// While a draw is giving units out, a winner may be listed before the entry ahead of it has its order.
	maxVerifyTries = 3
	verifyPause    = time.Second
)

// VerifiedDraw is a draw that has been found right.
type VerifiedDraw struct {
	Draw   shopapi.Draw `json:"draw"`
	Report draw.Report  `json:"list"`
	// Own is the entry with the ticket that was asked for, and Rank its rank from 1.
	Own  *draw.Result `json:"own,omitzero"`
	Rank int          `json:"rank,omitzero"`
}

// VerifyDraw checks a sale's draw by what anyone can read. The commitment and the ticket may be empty.
func VerifyDraw(ctx context.Context, api shopapi.Client, id, commitment, ticket string) (verified VerifiedDraw, _ error) {
	sale, err := api.Sale(ctx, id)
	switch {
	case err != nil:
		return verified, err
	case sale.Draw == nil:
		return verified, errors.New("the sale is not a draw")
	case sale.Draw.Seed == "":
		return verified, fmt.Errorf("the sale is not drawn until %s; keep its commitment for then: %s", cell(sale.DrawAt), cell(sale.Draw.Commitment))
	}
	verified.Draw = *sale.Draw
	list := func(yield func(draw.Result, error) bool) {
		rank := 0
		for entry, err := range api.DrawResults(ctx, id) {
			if rank++; entry.Ticket == ticket {
				verified.Own, verified.Rank = &entry, rank
			}
			if !yield(entry, err) {
				return
			}
		}
	}
	for tries := 1; ; tries++ {
		verified.Report, err = draw.Verify(cmp.Or(commitment, sale.Draw.Commitment), sale.Draw.Seed, list)
		if _, jumped := errors.AsType[*draw.JumpedError](err); !jumped || tries == maxVerifyTries || loop.Sleep(ctx, verifyPause) != nil {
			break
		}
	}
	switch announced := sale.Draw.Entries; {
	case err != nil:
		return verified, err
	case announced != nil && *announced != int64(verified.Report.Entries):
		return verified, fmt.Errorf("the sale gave out %d tickets, but lists %d", *announced, verified.Report.Entries)
	case ticket != "" && verified.Own == nil:
		return verified, fmt.Errorf("the ticket %s is not in the list", cell(ticket))
	}
	return verified, nil
}

// VerifiedDraw prints a draw that has been found right.
func (p Printer) VerifiedDraw(v VerifiedDraw) error {
	text := Table(
		[]any{"Commitment", v.Draw.Commitment},
		[]any{"Seed", v.Draw.Seed},
		[]any{"Entries", v.Report.Entries},
		[]any{"Won", v.Report.Counts[draw.Won]},
		[]any{"Waiting", v.Report.Counts[draw.Waiting]},
		[]any{"Lost", v.Report.Counts[draw.Lost]},
		[]any{"Withdrawn", v.Report.Counts[draw.Withdrawn]},
	) + "\nThe seed matches its commitment, the list is in the seed's order, and no winner has passed a waiting entry that would have fitted.\n"
	if v.Report.LostAhead > 0 {
		text += fmt.Sprintf("%d lost entries rank before a winner of their variant. Only the operator can say why they lost.\n", v.Report.LostAhead)
	}
	if v.Own != nil {
		text += fmt.Sprintf("Your ticket has rank %d, and is %s.\n", v.Rank, cell(v.Own.Status))
	}
	return p.print(v, text)
}

// Results prints a page of a draw's entries.
func (p Printer) Results(list page.List[draw.Result]) error {
	return printList(p, list, "entries", func(entries []draw.Result) string {
		return tableOf(entries, []any{"TICKET", "VARIANT", "QUANTITY", "STATUS"}, func(e draw.Result) []any {
			return []any{e.Ticket, e.Variant, e.Quantity, e.Status}
		})
	})
}

// Entry prints a buyer's entry.
func (p Printer) Entry(e shopapi.Entry) error {
	status := string(e.Status)
	if e.Place > 0 {
		status += fmt.Sprint(", in place ", e.Place)
	}
	return p.print(e, Table(
		[]any{"Ticket", e.Ticket}, []any{"Variant", e.Variant}, []any{"Quantity", e.Quantity}, []any{"Status", status}, []any{"Order", e.PurchaseID},
	))
}

// Block prints whether a buyer is blocked.
func (p Printer) Block(b shopapi.Block) error {
	if b.Blocked {
		return p.print(b, "The buyer "+cell(b.Buyer)+" is blocked.\n")
	}
	return p.print(b, "The buyer "+cell(b.Buyer)+" is not blocked.\n")
}

// Blocks prints a page of blocked buyers.
func (p Printer) Blocks(list page.List[shopapi.Block]) error {
	return printList(p, list, "blocked buyers", func(blocks []shopapi.Block) string {
		return tableOf(blocks, []any{"BUYER", "SINCE", "BY", "REASON"}, func(b shopapi.Block) []any { return []any{b.Buyer, b.At, b.Actor, b.Reason} })
	})
}
