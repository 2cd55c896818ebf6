package orders

import (
	"context"
	"time"

	"gorm.io/gorm/clause"

	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/order-svc/orderapi"
)

var errPastDeadline = problem.Field("pay_by", "must be in the future")

// Cancel ends orders that are unpaid or free.
func (s *Store) Cancel(ctx context.Context, asked []orderapi.Cancelling) ([]rpc.Verdict[orderapi.Order], error) {
	return serve[orderapi.Cancelling, orderapi.Order](ctx, s.steps, asked, func(cancelling orderapi.Cancelling) request {
		return request{orderID: cancelling.ID, decide: func(a *account) (any, error) { return a.cancel(cancelling) }}
	})
}

func (a *account) cancel(cancelling orderapi.Cancelling) (orderapi.Order, error) {
	before, err := a.shownTo(cancelling.Buyer)
	switch {
	case err != nil || before.Status == orderapi.Cancelled:
		return before, err
	case before.Status == orderapi.Paid && before.Amount == 0:
		if p := a.payment(before.PaymentReference); p != nil {
			a.markRefunded(p, cancelling.Cause)
		}
	case before.Status != orderapi.Unpaid:
		return before, problem.New(problem.Conflict, "the order is %s, and only an unpaid or free order can be cancelled", before.Status)
	}
	a.end(orderapi.Cancelled, orderapi.EventOrderCancelled, cancelling.Cause)
	return a.shownTo(cancelling.Buyer)
}

// end also marks the order as undelivered, so that its end cannot be forgotten on its way to the stock database.
func (a *account) end(status orderapi.Status, kind orderapi.EventType, cause orderapi.Cause) {
	a.order.Status, a.order.EndedAt, a.order.undelivered = status, &a.now, true
	a.recordOrder(kind, cause)
	a.catchUp()
}

// Extend gives unpaid orders new deadlines.
func (s *Store) Extend(ctx context.Context, asked []orderapi.Extension) ([]rpc.Verdict[orderapi.Order], error) {
	return serve[orderapi.Extension, orderapi.Order](ctx, s.steps, asked, func(extension orderapi.Extension) request {
		return request{orderID: extension.ID, decide: func(a *account) (any, error) { return a.extend(extension) }}
	})
}

func (a *account) extend(extension orderapi.Extension) (none orderapi.Order, _ error) {
	switch o, payBy := a.order, storedTime(extension.PayBy); {
	case o == nil:
		return none, errNoOrder
	case o.PayBy.Equal(payBy): // a repeat
	case o.Status != orderapi.Unpaid:
		return none, problem.New(problem.Conflict, "the order is %s, and only an unpaid order has a deadline", o.Status)
	case !payBy.After(a.now):
		return none, errPastDeadline
	default:
		a.moveDeadline(payBy, extension.Cause)
	}
	return a.whole(), nil
}

func (a *account) moveDeadline(payBy time.Time, cause orderapi.Cause) {
	a.order.PayBy = payBy
	a.recordOrder(orderapi.EventOrderExtended, cause)
}

func storedTime(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

// ExtendSome moves the deadlines of a sale's next unpaid orders.
func (s *Store) ExtendSome(ctx context.Context, extension orderapi.SaleExtension) (progress orderapi.Progress, err error) {
	payBy := storedTime(extension.PayBy)
	if extension.After == 0 && !payBy.After(time.Now()) {
		return progress, errPastDeadline
	}
	var next []struct {
		Seq int64
		ID  string
	}
	err = ordersBy(s.db.WithContext(ctx), "by_sale").Select("seq, id").
		Where("sale_id = ? AND seq > ?", extension.Sale, extension.After).Where(hasStatus(orderapi.Unpaid)).Order("seq").Limit(maxAccounts).Scan(&next).Error
	if err != nil {
		return progress, err
	}
	ids := make([]string, len(next))
	for i, found := range next {
		ids[i] = found.ID
	}
	if len(next) == maxAccounts {
		progress.Next = next[len(next)-1].Seq
	}
	progress.Extended, err = s.changeUnpaid(ctx, ids, forUpdate, func(a *account) bool {
		isEarlier := a.order.PayBy.Before(payBy)
		if isEarlier {
			a.moveDeadline(payBy, extension.Cause)
		}
		return isEarlier
	})
	return progress, err
}

// changeUnpaid runs step on those of the orders that are still unpaid once they are locked, and counts how often it returns true.
func (s *Store) changeUnpaid(ctx context.Context, ids []string, locking clause.Locking, step func(*account) bool) (count int, err error) {
	if len(ids) == 0 {
		return 0, nil
	}
	err = s.change(ctx, func(c *change) error {
		count = 0
		if _, err := c.open(ids, locking); err != nil {
			return err
		}
		for _, a := range c.accounts {
			if a.order != nil && a.order.Status == orderapi.Unpaid && step(a) {
				count++
			}
		}
		return nil
	})
	return count, err
}
