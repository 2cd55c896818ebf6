package orders

import (
	"context"
	"math"
	"strings"

	"gorm.io/gorm"

	"seckill/internal/page"
	"seckill/order-svc/orderapi"
)

const exportRows = 2000

var visible = []orderapi.Status{orderapi.Unpaid, orderapi.Paid, orderapi.Cancelled, orderapi.Refunded, orderapi.Expired}

// window is the next rows past a seq, in one direction. Every list reads
// one from an index, so a page costs the same however many rows are stored.
type window struct {
	past      string
	direction string
	seq       int64
	size      int
}

// newestFirst has one row more than the page, for page.Of.
func newestFirst(request page.Request) (window, error) {
	w := window{past: "seq < ?", direction: "seq DESC", seq: math.MaxInt64, size: request.Size() + 1}
	err := request.Position(&w.seq)
	return w, err
}

func (w window) of(query *gorm.DB) *gorm.DB {
	return query.Where(w.past, w.seq).Order(w.direction).Limit(w.size)
}

// List pages through orders, newest first.
func (s *Store) List(ctx context.Context, q orderapi.Query) (list page.List[orderapi.Order], err error) {
	w, err := newestFirst(q.Page)
	if err != nil {
		return list, err
	}
	var rows []order
	err = matching(s.db.WithContext(ctx), q, w).Find(&rows).Error
	return page.Map(page.Of(q.Page, rows, func(o order) any { return o.Seq }), order.wire), err
}

// Export sends orders oldest first. It reads them in windows, so a slow reader holds no connection.
func (s *Store) Export(ctx context.Context, q orderapi.Query, send func(orderapi.Order) error) error {
	w := window{past: "seq > ?", direction: "seq", size: exportRows}
	for {
		var rows []order
		if err := matching(s.db.WithContext(ctx), q, w).Find(&rows).Error; err != nil {
			return err
		}
		for _, row := range rows {
			if err := send(row.wire()); err != nil {
				return err
			}
			w.seq = row.Seq
		}
		if len(rows) < w.size {
			return nil
		}
	}
}

func matching(db *gorm.DB, q orderapi.Query, w window) *gorm.DB {
	index := "PRIMARY"
	switch {
	case q.Buyer != "":
		index = "by_buyer"
	case q.Sale != "" && q.Status == "":
		return mergeStatuses(db, q, w)
	case q.Sale != "":
		index = "by_sale"
	case q.Status != "":
		index = "by_status"
	}
	query := ordersBy(db, index).Where("status <> ?", orderapi.Pending)
	if q.Buyer != "" {
		query = query.Where("buyer = ?", q.Buyer)
	}
	if q.Sale != "" {
		query = query.Where("sale_id = ?", q.Sale)
	}
	if q.Status != "" {
		query = query.Where("status = ?", q.Status)
	}
	return w.of(query)
}

// mergeStatuses lists a whole sale from by_sale, which is in seq order only within each status.
// That saves every insert one more index.
func mergeStatuses(db *gorm.DB, q orderapi.Query, w window) *gorm.DB {
	parts := make([]any, len(visible))
	for i, status := range visible {
		q.Status = status
		parts[i] = matching(db, q, w).Select("seq")
	}
	union := "(?)" + strings.Repeat(" UNION ALL (?)", len(parts)-1)
	seqs := db.Raw(union+" ORDER BY "+w.direction+" LIMIT ?", append(parts, w.size)...)
	return db.Raw("SELECT orders.* FROM (?) AS chosen STRAIGHT_JOIN orders ON orders.seq = chosen.seq ORDER BY chosen."+w.direction, seqs)
}
