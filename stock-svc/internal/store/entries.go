package store

import (
	"context"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"

	"seckill/internal/draw"
	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/stock-svc/stockapi"
)

// open is the stored state of an entry that can still win. Its status follows from its sale.
const open = "open"

var (
	errNoEntry   = problem.New(problem.NotFound, "this buyer has no entry in the sale")
	errNotADraw  = problem.New(problem.Conflict, "the sale is not a draw; make a purchase")
	errNotDrawn  = problem.New(problem.Conflict, "the sale has not been drawn yet")
	errEntryWins = problem.New(problem.Conflict, "the entry has won; cancel its order instead")
)

type entryRow struct {
	SaleID, Buyer, Ticket, State string
	Score                        []byte
	stockapi.Wish
}

func (entryRow) TableName() string { return "entries" }

func (e entryRow) status(sale stockapi.Sale) draw.Status {
	switch {
	case e.State != open:
		return draw.Status(e.State)
	case sale.Closed || sale.EndedBefore(time.Now()):
		return draw.Lost
	case sale.Drawn():
		return draw.Waiting
	}
	return draw.Entered
}

// findEntries returns those of the buyers' entries that exist, by buyer.
func findEntries(tx *gorm.DB, sale string, buyers []string) (map[string]entryRow, error) {
	found := map[string]entryRow{}
	for chunk := range slices.Chunk(buyers, keysPerStatement) {
		var rows []entryRow
		if err := tx.Table("entries FORCE INDEX (PRIMARY)").Where("sale_id = ? AND buyer IN ?", sale, chunk).Find(&rows).Error; err != nil {
			return nil, err
		}
		for _, row := range rows {
			found[row.Buyer] = row
		}
	}
	return found, nil
}

// eachSale reads the sales of a group of calls through query, and hands each draw the indexes of its calls.
// It refuses the calls for other sales itself.
func eachSale(query, tx *gorm.DB, keys []stockapi.EntryKey, replies []stockapi.EntryReply, serve func(sale saleRow, members []int) error) error {
	members := map[string][]int{}
	for i, key := range keys {
		members[key.Sale], replies[i] = append(members[key.Sale], i), stockapi.EntryReply{}
	}
	refuse := func(sale string, refusal *problem.Error) {
		for _, i := range members[sale] {
			replies[i].Refusal = refusal
		}
	}
	sales, err := findRows(tx, query.Where("id IN ?", slices.Collect(maps.Keys(members))).Order("id"))
	for _, sale := range sales {
		if sale.DrawAt == nil {
			refuse(sale.ID, errNotADraw)
		} else if err == nil {
			err = serve(sale, members[sale.ID])
		}
		delete(members, sale.ID)
	}
	for sale := range members {
		refuse(sale, errNoSale(sale))
	}
	return err
}

// ReadEntries reads a group of entries.
func (s *Store) ReadEntries(ctx context.Context, keys []stockapi.EntryKey) ([]stockapi.EntryReply, error) {
	return atOneMoment(ctx, s.db, func(tx *gorm.DB) ([]stockapi.EntryReply, error) {
		replies := make([]stockapi.EntryReply, len(keys))
		return replies, eachSale(tx, tx, keys, replies, func(sale saleRow, members []int) error {
			rows, err := readEntries(tx, sale.Sale, members, keys, replies)
			if err != nil {
				return err
			}
			members = slices.DeleteFunc(members, func(i int) bool { return replies[i].Entry.Status != draw.Waiting })
			waiting := make([]entryRow, len(members))
			for n, i := range members {
				waiting[n] = rows[keys[i].Buyer]
			}
			places, err := s.places.of(tx, sale.Sale, waiting)
			for _, i := range members {
				replies[i].Entry.Place = places[keys[i].Buyer]
			}
			return err
		})
	})
}

// readEntries answers the members with their entries, and returns those rows by buyer.
func readEntries(tx *gorm.DB, sale stockapi.Sale, members []int, keys []stockapi.EntryKey, replies []stockapi.EntryReply) (map[string]entryRow, error) {
	buyers := make([]string, len(members))
	for n, i := range members {
		buyers[n] = keys[i].Buyer
	}
	rows, err := findEntries(tx, sale.ID, buyers)
	if err != nil {
		return nil, err
	}
	var offered []string
	err = tx.Table("offers").Where("sale_id = ? AND buyer IN ?", sale.ID, buyers).Pluck("buyer", &offered).Error
	for _, i := range members {
		row, found := rows[keys[i].Buyer]
		entry := stockapi.Entry{Wish: row.Wish, Ticket: row.Ticket, Status: row.status(sale), Offered: slices.Contains(offered, row.Buyer)}
		if entry.Offered {
			entry.Status = draw.Waiting // Its purchase may have been admitted just before the sale ended.
		}
		if replies[i].Entry = entry; !found {
			replies[i] = stockapi.EntryReply{Refusal: errNoEntry}
		}
	}
	return rows, err
}

// ListResults pages through a drawn sale's entries in rank order.
func (s *Store) ListResults(ctx context.Context, query stockapi.ResultQuery) (none page.List[draw.Result], _ error) {
	after := []byte{0}
	if err := query.Page.Position(&after); err != nil {
		return none, err
	}
	sale, err := s.GetSale(ctx, query.Sale)
	switch {
	case err != nil:
		return none, err
	case sale.DrawAt == nil:
		return none, problem.New(problem.NotFound, "the sale is not a draw")
	case !sale.Drawn():
		return none, errNotDrawn
	}
	var rows []entryRow
	err = s.db.WithContext(ctx).Table("entries FORCE INDEX (by_score)").Select("ticket, score, state, variant, quantity").
		Where("sale_id = ? AND score > UNHEX(?)", sale.ID, hex.EncodeToString(after)).Order("score").Limit(query.Page.Size() + 1).Find(&rows).Error
	return page.Map(page.Of(query.Page, rows, func(row entryRow) any { return row.Score }), func(row entryRow) draw.Result {
		return draw.Result{Ticket: row.Ticket, Variant: row.Variant, Quantity: row.Quantity, Status: row.status(sale)}
	}), err
}
