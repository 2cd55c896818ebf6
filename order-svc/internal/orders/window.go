package orders

import (
	"slices"
	"strings"

	"gorm.io/gorm"

	"seckill/order-svc/orderapi"
)

// buyerStride is how many of a buyer's index entries are read at once. Nearly every buyer has fewer.
const buyerStride = 200

var visible = []orderapi.Status{orderapi.Unpaid, orderapi.Paid, orderapi.Cancelled, orderapi.Refunded, orderapi.Expired}

// window is the next rows past a seq, in one direction. Every list reads
// one from an index, so a page costs the same however many rows are stored.
type window struct {
	descending bool
	past       int64
	size       int
}

func (w window) order() string {
	if w.descending {
		return "seq DESC"
	}
	return "seq"
}

func (w window) of(query *gorm.DB) *gorm.DB {
	condition := "seq > ?"
	if w.descending {
		condition = "seq < ?"
	}
	return query.Where(condition, w.past).Order(w.order()).Limit(w.size)
}

// matching returns the seqs of the window's orders, in its order.
func (w window) matching(db *gorm.DB, q orderapi.Query) (seqs []int64, err error) {
	switch {
	case q.Buyer != "" && q.Sale == "":
		return w.ofBuyer(db, q)
	case q.Status != "":
		err = w.withStatus(db, q).Scan(&seqs).Error
	case q.Sale == "":
		err = w.of(ordersBy(db, "PRIMARY").Where("status <> ?", orderapi.Pending)).Pluck("seq", &seqs).Error
	default:
		// An index is in the order of seq only within each status. Merging the statuses saves every insert two more indexes.
		parts := make([]any, len(visible))
		for i, status := range visible {
			q.Status = status
			parts[i] = w.withStatus(db, q)
		}
		union := "(?)" + strings.Repeat(" UNION ALL (?)", len(parts)-1)
		err = db.Raw(union+" ORDER BY "+w.order()+" LIMIT ?", append(parts, w.size)...).Scan(&seqs).Error
	}
	return seqs, err
}

func (w window) withStatus(db *gorm.DB, q orderapi.Query) *gorm.DB {
	query, index := db.Select("seq").Where(hasStatus(q.Status)), "by_status"
	if q.Sale != "" {
		query, index = query.Where("sale_id = ?", q.Sale), "by_sale"
	}
	if q.Buyer != "" {
		query, index = query.Where("buyer = ?", q.Buyer), "by_buyer"
	}
	return w.of(ordersBy(query, index))
}

// ofBuyer walks a buyer's index entries, which are sorted by sale. Where a stride ends inside a
// sale, it takes only a window of that sale and skips the rest, so no sale costs more than a page.
func (w window) ofBuyer(db *gorm.DB, q orderapi.Query) (seqs []int64, _ error) {
	for more := true; more; {
		var entries []struct {
			SaleID string
			Status orderapi.Status
			Seq    int64
		}
		err := ordersBy(db, "by_buyer").Select("sale_id, status, seq").Where("buyer = ? AND sale_id > ?", q.Buyer, q.Sale).
			Order("sale_id").Limit(buyerStride).Scan(&entries).Error
		if err != nil {
			return nil, err
		}
		if more = len(entries) == buyerStride; more {
			q.Sale = entries[len(entries)-1].SaleID
			ofSale, err := w.matching(db, q)
			if err != nil {
				return nil, err
			}
			seqs = append(seqs, ofSale...)
		}
		for _, entry := range entries {
			isPast := entry.Seq != w.past && entry.Seq < w.past == w.descending
			if isPast && entry.SaleID != q.Sale && entry.Status != orderapi.Pending && (q.Status == "" || entry.Status == q.Status) {
				seqs = append(seqs, entry.Seq)
			}
		}
	}
	if slices.Sort(seqs); w.descending {
		slices.Reverse(seqs)
	}
	return seqs[:min(len(seqs), w.size)], nil
}
