package orders

import (
	"context"
	"math"
	"slices"

	"gorm.io/gorm"

	"seckill/internal/crowd"
	"seckill/internal/page"
	"seckill/order-svc/orderapi"
)

// forLists puts statements on the crowd's connections, whoever asks, so that no list can keep a payment waiting.
func (s *Store) forLists(ctx context.Context) *gorm.DB { return s.db.WithContext(crowd.Mark(ctx)) }

// newestFirst has one row more than the page, for page.Of.
func newestFirst(request page.Request) (window, error) {
	w := window{descending: true, past: math.MaxInt64, size: request.Size() + 1}
	err := request.Position(&w.past)
	return w, err
}

// List pages through orders, newest first.
func (s *Store) List(ctx context.Context, q orderapi.Query) (none page.List[orderapi.Order], _ error) {
	w, err := newestFirst(q.Page)
	if err != nil {
		return none, err
	}
	seqs, err := w.matching(s.forLists(ctx), q)
	if err != nil {
		return none, err
	}
	chosen := page.Of(q.Page, seqs, func(seq int64) any { return seq })
	found, err := w.read(s.forLists(ctx), chosen.Items, q.Status)
	return page.List[orderapi.Order]{Items: found, Next: chosen.Next}, err
}

// Export sends orders oldest first. It reads them in windows, so a slow reader holds no connection.
func (s *Store) Export(ctx context.Context, q orderapi.Query, send func(orderapi.Order) error) error {
	for w := (window{size: maxAccounts}); ; {
		seqs, err := w.matching(s.forLists(ctx), q)
		if err != nil {
			return err
		}
		found, err := w.read(s.forLists(ctx), seqs, q.Status)
		for i := 0; err == nil && i < len(found); i++ {
			err = send(found[i])
		}
		if err != nil || len(seqs) < w.size {
			return err
		}
		w.past = slices.Max(seqs)
	}
}

// read returns the orders with the seqs, less those that have left the status since the seqs were found.
func (w window) read(db *gorm.DB, seqs []int64, status orderapi.Status) ([]orderapi.Order, error) {
	if len(seqs) == 0 {
		return nil, nil
	}
	found, _, err := readOrders(ordersBy(db, "PRIMARY").Where("seq IN ?", seqs).Order(w.order()))
	shown := make([]orderapi.Order, 0, len(found))
	for _, o := range found {
		if status == "" || o.Status == status {
			shown = append(shown, o.Order)
		}
	}
	return shown, err
}

// ListPayments pages through payments, newest first.
func (s *Store) ListPayments(ctx context.Context, q orderapi.PaymentQuery) (none page.List[orderapi.Payment], _ error) {
	w, err := newestFirst(q.Page)
	if err != nil {
		return none, err
	}
	query, index := s.forLists(ctx), "PRIMARY"
	if q.Status != "" {
		query, index = query.Where("status = ?", q.Status), "by_status"
	}
	if q.Reference != "" {
		query, index = query.Where("reference = ?", q.Reference), "by_reference"
	}
	found, err := readPayments(w.of(tableBy(query, "payments", index)))
	chosen := page.Of(q.Page, found, func(p *payment) any { return p.seq })
	return page.Map(chosen, func(p *payment) orderapi.Payment { return p.Payment }), err
}
