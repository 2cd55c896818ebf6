package orders

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/order-svc/orderapi"
)

const reasonNoOrder = "no_such_order"

// An id of this form may belong to a purchase that is queued, has failed or was lost, for which the shop
// has taken money all the same. Any other is the caller's mistake, and must not use up the reference.
var purchaseID = regexp.MustCompile(`^[0-9a-v]{24}$`)

// Pay records payments together with their verdicts, which every replay then gets.
func (s *Store) Pay(ctx context.Context, reports []orderapi.Report) ([]rpc.Verdict[orderapi.Order], error) {
	return serve[orderapi.Report, orderapi.Order](ctx, s.payments, reports, func(report orderapi.Report) request {
		return request{orderID: report.OrderID, payment: report.Reference, decide: func(a *account) (any, error) { return a.pay(report) }}
	})
}

func (a *account) pay(report orderapi.Report) (none orderapi.Order, _ error) {
	if err := a.checkOwner(a.paymentOwners, report.Reference, "payment"); err != nil {
		return none, err
	}
	p := a.payment(report.Reference)
	if p == nil {
		if !a.mayBeAnOrder() {
			return none, errNoOrder
		}
		p = &payment{cause: report.Cause, Payment: orderapi.Payment{
			Reference: report.Reference, OrderID: a.id, Amount: report.Amount, Currency: report.Currency,
			Status: orderapi.PaymentWaiting, Reason: reasonNoOrder, CreatedAt: a.now,
		}}
		a.payments, a.paymentOwners[p.Reference] = append(a.payments, p), a.id
		a.catchUp()
	}
	switch {
	case p.Amount != report.Amount || p.Currency != "" && report.Currency != "" && !strings.EqualFold(p.Currency, report.Currency):
		return none, problem.New(problem.Conflict, "the reference is already that of a payment of %s for order %s",
			strings.TrimSpace(fmt.Sprint(p.Amount, " ", p.Currency)), a.id)
	case p.Status == orderapi.PaymentWaiting:
		return none, orderapi.ErrEarlyPayment
	case p.Reason != "":
		return none, problem.New(problem.RefundDue, "the payment cannot be applied (%s), and is recorded as a refund that is due", p.Reason)
	}
	return a.shownTo("")
}

func (a *account) mayBeAnOrder() bool {
	return a.order != nil || a.pending || purchaseID.MatchString(a.id)
}

func (a *account) payment(reference string) *payment {
	return a.findPayment(func(p *payment) bool { return p.Reference == reference })
}

func (a *account) findPayment(matches func(*payment) bool) *payment {
	if i := slices.IndexFunc(a.payments, matches); i >= 0 {
		return a.payments[i]
	}
	return nil
}

// judge gives a waiting payment its verdict. Refunds that came early are applied before any event
// is recorded, so that no event calls for shipping or sending back what has been refunded already.
func (a *account) judge(p *payment) {
	o := a.order
	p.Status, p.Reason = orderapi.PaymentRefundDue, a.objectionTo(p)
	if o != nil {
		p.Currency = cmp.Or(p.Currency, o.Currency)
	}
	becomesPaid := p.Reason == "" && o.Status == orderapi.Unpaid
	if p.Reason == "" {
		p.Status, o.PaymentReference = orderapi.PaymentApplied, p.Reference
		a.addTakings(o.SaleID, p.Amount, 0)
		a.adoptRefunds(p)
	}
	if becomesPaid {
		o.Status, o.PaidAt, o.undelivered = orderapi.Paid, &a.now, true
	}
	early := a.applyWaitingRefunds()
	if p.Status == orderapi.PaymentRefundDue {
		a.record(orderapi.EventPaymentRefundDue, p.cause, p.Payment)
	} else if becomesPaid && o.Status == orderapi.Paid {
		a.recordOrder(orderapi.EventOrderPaid, p.cause)
	}
	a.announce(early)
}

// objectionTo returns the reason why a payment cannot be applied, if there is one. The order's status alone
// decides between payment and expiry: one that is past its deadline but has not yet expired can be paid.
func (a *account) objectionTo(p *payment) string {
	o := a.order
	if o == nil {
		return reasonNoOrder
	}
	// A free order is paid from the start, and still takes the payment of 0 that a shop may report, even after its refunds.
	takesFreePayment := o.Amount == 0 && o.PaymentReference == "" && (o.Status == orderapi.Paid || o.Status == orderapi.Refunded)
	switch {
	case o.Status != orderapi.Unpaid && !takesFreePayment:
		return "order_" + string(o.Status)
	case p.Currency != "" && !strings.EqualFold(p.Currency, o.Currency):
		return "wrong_currency"
	case p.Amount != o.Amount:
		return "wrong_amount"
	}
	return ""
}

const maxListedEarly = 10_000

// ListEarlyPayments returns the ids of the orders that payments are waiting for.
func (s *Store) ListEarlyPayments(ctx context.Context, _ rpc.None) (ids []string, err error) {
	err = tableBy(s.db.WithContext(ctx), "payments", "by_status").Where("status = ?", orderapi.PaymentWaiting).Limit(maxListedEarly).Pluck("order_id", &ids).Error
	return ids, err
}

// JudgeEarlyPayments applies the waiting payments whose orders have come. A purchase leaves the queue only
// after it has ended, so a payment for one of notQueued that still has no order is a refund due.
func (s *Store) JudgeEarlyPayments(ctx context.Context, notQueued []string) (rpc.None, error) {
	notQueued = notQueued[:min(len(notQueued), maxAccounts)]
	var ids []string
	err := tableBy(s.db.WithContext(ctx), "payments", "by_status").Joins("LEFT JOIN orders FORCE INDEX (by_id) ON orders.id = order_id").
		Where("payments.status = ?", orderapi.PaymentWaiting).
		Where("orders.status <> ? OR orders.id IS NULL AND order_id IN ?", orderapi.Pending, notQueued).
		Limit(maxAccounts).Pluck("order_id", &ids).Error
	if err != nil || len(ids) == 0 {
		return rpc.None{}, err
	}
	return rpc.None{}, s.change(ctx, func(c *change) error {
		_, err := c.open(ids, skipLocked)
		for _, a := range c.accounts {
			for _, p := range a.payments {
				if p.Status == orderapi.PaymentWaiting && !a.pending && slices.Contains(notQueued, p.OrderID) {
					a.judge(p)
				}
			}
		}
		return err
	})
}
