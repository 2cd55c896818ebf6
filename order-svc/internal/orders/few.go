package orders

import (
	"cmp"
	"context"
	"database/sql"
	"slices"

	"gorm.io/gorm"

	"seckill/internal/jsonx"
	"seckill/internal/page"
	"seckill/internal/rpc"
	"seckill/order-svc/orderapi"
)

// fewOrders is the most that a buyer may have and still be listed with others. It bounds a group's work and its reply.
const fewOrders = 20

// ListFew is List for a group of buyers, in two statements. After a rush, every buyer asks for their orders at once.
func (s *Store) ListFew(ctx context.Context, queries []orderapi.Query) ([]rpc.Verdict[orderapi.FewOrders], error) {
	buyers := make([]string, len(queries))
	for i, q := range queries {
		buyers[i] = q.Buyer
	}
	byBuyer, err := ordersOfFew(s.forLists(ctx), slices.Compact(slices.Sorted(slices.Values(buyers))))
	if err != nil {
		return nil, err
	}
	verdicts := make([]rpc.Verdict[orderapi.FewOrders], len(queries))
	for i, q := range queries {
		w, err := newestFirst(q.Page)
		all, hasFew := byBuyer[q.Buyer]
		matching := slices.DeleteFunc(slices.Clone(all), func(o *order) bool {
			return o.seq >= w.past || o.Status == orderapi.Pending || q.Status != "" && o.Status != q.Status || q.Sale != "" && o.SaleID != q.Sale
		})
		chosen := page.Of(q.Page, matching, func(o *order) any { return o.seq })
		shown := page.Map(chosen, func(o *order) orderapi.Order { return o.ForBuyer() })
		verdicts[i].Out = orderapi.FewOrders{Page: jsonx.Marshal(&shown), TooMany: !hasFew}
		verdicts[i].Err = err
	}
	return verdicts, nil
}

// ordersOfFew returns all the orders, newest first, of those of the sorted buyers who are found to have few.
func ordersOfFew(db *gorm.DB, buyers []string) (map[string][]*order, error) {
	seqsOf, entries, last := map[string][]int64{}, 0, ""
	limit := fewOrders*len(buyers) + 1
	err := eachRow(ordersBy(db, "by_buyer").Where("buyer IN ?", buyers).Order("buyer").Limit(limit), "buyer, seq", func(rows *sql.Rows) error {
		var seq int64
		err := rows.Scan(&last, &seq)
		seqsOf[last], entries = append(seqsOf[last], seq), entries+1
		return err
	})
	if err != nil {
		return nil, err
	}
	byBuyer, seqs := make(map[string][]*order, len(buyers)), []int64(nil)
	for _, buyer := range buyers {
		if isCutOff := entries == limit && buyer >= last; !isCutOff && len(seqsOf[buyer]) <= fewOrders {
			byBuyer[buyer], seqs = nil, append(seqs, seqsOf[buyer]...)
		}
	}
	slices.SortFunc(seqs, func(a, b int64) int { return cmp.Compare(b, a) })
	for some := range slices.Chunk(seqs, maxAccounts) {
		found, _, err := readOrders(ordersBy(db, "PRIMARY").Where("seq IN ?", some).Order("seq DESC"))
		if err != nil {
			return nil, err
		}
		for _, o := range found {
			if _, hasFew := byBuyer[o.Buyer]; hasFew { // An erasure may have renamed the buyer meanwhile.
				byBuyer[o.Buyer] = append(byBuyer[o.Buyer], o)
			}
		}
	}
	return byBuyer, nil
}
