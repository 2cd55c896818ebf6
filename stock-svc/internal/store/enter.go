package store

import (
	"cmp"
	"context"
	"time"

	"gorm.io/gorm"

	"seckill/internal/claims"
	"seckill/internal/draw"
	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/internal/sqldb"
	"seckill/stock-svc/stockapi"
)

// scoreBytes is how much of a score is stored. No two tickets agree in 128 bits, so the order is the same.
const scoreBytes = 16

// Enter stores a group of applications in one commit. It holds their sales' rows meanwhile,
// so each entry is either in the draw or refused.
func (s *Store) Enter(ctx context.Context, applications []stockapi.Application) ([]stockapi.EntryReply, error) {
	keys, buyers := make([]stockapi.EntryKey, len(applications)), make([]string, len(applications))
	for i, application := range applications {
		keys[i], buyers[i] = application.EntryKey, application.Buyer
	}
	blocked, err := findBlocked(s.db.WithContext(ctx), buyers) // before the lock, for which the next group waits
	if err != nil {
		return nil, err
	}
	replies := make([]stockapi.EntryReply, len(applications))
	return replies, sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error {
		return eachSale(tx.Clauses(forUpdate), tx, keys, replies, func(sale saleRow, members []int) error {
			return enter(tx, sale, members, applications, blocked, replies)
		})
	})
}

// enter decides the applications for one sale, whose indexes are members.
func enter(tx *gorm.DB, sale saleRow, members []int, applications []stockapi.Application, blocked map[string]bool, replies []stockapi.EntryReply) error {
	buyers := make([]string, len(members))
	for n, i := range members {
		buyers[n] = applications[i].Buyer
	}
	earlier, err := findEntries(tx, sale.ID, buyers)
	if err != nil {
		return err
	}
	replace := sqldb.Insert{
		Verb: "REPLACE", Table: "entries",
		Columns: []string{"sale_id", "buyer", "ticket", "score", "state", "variant", "quantity", "address_id", "metadata"},
	}
	now, offers, scoreOf := time.Now(), byID(sale.Offers()), draw.Scorer(sale.SecretSeed)
	values, tickets := make([]any, 0, replace.Width()*len(members)), 0
	for _, i := range members {
		a := &applications[i]
		replies[i] = stockapi.EntryReply{Refusal: judge(&sale.Sale, offers[a.Variant], a, blocked[a.Buyer], now)}
		if replies[i].Refusal != nil {
			continue
		}
		ticket := earlier[a.Buyer].Ticket
		if ticket == "" {
			ticket, tickets = draw.NewTicket(), tickets+1
		}
		var metadata []byte
		if len(a.Metadata) > 0 {
			metadata = jsonx.Marshal(a.Metadata)
		}
		values = append(values, sale.ID, a.Buyer, ticket, scoreOf(ticket)[:scoreBytes], open, a.Variant, int64(a.Quantity), a.AddressID, metadata)
		replies[i].Entry = stockapi.Entry{Wish: a.Wish, Ticket: ticket, Status: draw.Entered}
	}
	if err := replace.Exec(tx, values); err != nil || len(values) == 0 {
		return err
	}
	return tx.Table("sales").Where("id = ?", sale.ID).Update("entries", gorm.Expr("entries + ?", tickets)).Error
}

// judge returns why an application is refused, or nil. offer is nil if the sale has no such variant.
func judge(sale *stockapi.Sale, offer *stockapi.Variant, a *stockapi.Application, blocked bool, now time.Time) *problem.Error {
	standing, start := sale.StandingOf(a.Claims), sale.StartsAt
	if standing == claims.Early {
		start = sale.EarlyStart()
	}
	switch {
	case offer == nil:
		return stockapi.ErrVariant(*sale, a.Variant)
	case blocked || standing == claims.Excluded:
		return stockapi.ErrNotEligible
	case sale.Drawn() || !now.Before(*sale.DrawAt):
		return problem.New(problem.DrawClosed, "entries closed at %s", sale.DrawAt.Format(time.RFC3339))
	case sale.Closed:
		return problem.New(problem.Ended, "the sale has ended")
	case sale.Paused:
		return problem.New(problem.Paused, "the sale is paused")
	case now.Before(start):
		return problem.New(problem.NotStarted, "entries open at %s", start.Format(time.RFC3339))
	case a.Quantity > sale.PerBuyerLimit:
		return problem.New(problem.LimitReached, "the sale's limit is %d for each buyer", sale.PerBuyerLimit)
	}
	if price := *cmp.Or(offer.Price, &sale.Price); a.Price != nil && *a.Price != price {
		return problem.New(problem.PriceChanged, "the price is now %d", price)
	}
	return nil
}
