package orders

import (
	"context"
	"errors"
	"regexp"

	"gorm.io/gorm"

	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/internal/sqldb"
	"seckill/order-svc/orderapi"
)

// payment is a row of the payments table.
type payment struct {
	Seq int64
	orderapi.Payment
}

// An id of this form may belong to a purchase that failed or was lost, for which the shop has
// taken money all the same. Any other is the caller's mistake, and must not use up the reference.
var purchaseID = regexp.MustCompile(`^[0-9a-v]{24}$`)

// Pay records a payment together with its verdict, which every replay then gets.
func (s *Store) Pay(ctx context.Context, report orderapi.Report) (orderapi.Order, error) {
	err := sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error { return record(tx, report) })
	if err != nil && !sqldb.IsDuplicate(err) {
		return orderapi.Order{}, err
	}
	stored, err := s.payment(ctx, report.Reference)
	switch {
	case err != nil:
		return orderapi.Order{}, err
	case stored.OrderID != report.OrderID || stored.Amount != report.Amount:
		return orderapi.Order{}, problem.New(problem.Conflict,
			"the reference is already that of a payment of %d for order %s", stored.Amount, stored.OrderID)
	case stored.Reason != "":
		return orderapi.Order{}, problem.New(problem.RefundDue,
			"the payment cannot be applied (%s), and is recorded as a refund that is due", stored.Reason)
	}
	return s.Get(ctx, orderapi.Ref{ID: report.OrderID})
}

// record fails on a known reference before it changes the order. The order's status alone decides
// between payment and expiry: one that is past its deadline but has not yet expired can be paid.
func record(tx *gorm.DB, report orderapi.Report) error {
	var found order
	if err := tx.Clauses(forUpdate).Where("id = ?", report.OrderID).Limit(1).Find(&found).Error; err != nil {
		return err
	}
	status, reason := orderapi.PaymentRefundDue, ""
	switch {
	case found.Status == "" && !purchaseID.MatchString(report.OrderID):
		return errNoOrder
	case found.Status == "":
		reason = "no_such_order"
	case found.Status == orderapi.Pending:
		return problem.New(problem.Unavailable, "the order is still being written; report the payment again")
	case found.Status != orderapi.Unpaid:
		reason = "order_" + string(found.Status)
	case found.amount() != report.Amount:
		reason = "wrong_amount"
	default:
		status = orderapi.PaymentApplied
	}
	err := tx.Table("payments").Create(map[string]any{
		"reference": report.Reference, "order_id": report.OrderID, "amount": report.Amount, "status": status, "reason": reason,
	}).Error
	if err != nil || status != orderapi.PaymentApplied {
		return err
	}
	paying := step{from: orderapi.Unpaid, to: orderapi.Paid, set: map[string]any{"paid_at": now, "payment_reference": report.Reference}}
	return paying.take(tx, found.Seq)
}

// SettleRefund records that a refund which was due has been made.
func (s *Store) SettleRefund(ctx context.Context, settling orderapi.Settling) (orderapi.Payment, error) {
	reference := settling.Reference
	if err := markRefunded(s.db.WithContext(ctx), reference, orderapi.PaymentRefundDue); err != nil {
		return orderapi.Payment{}, err
	}
	stored, err := s.payment(ctx, reference)
	if stored.Status == orderapi.PaymentApplied {
		err = problem.New(problem.Conflict, "the payment was applied, so no refund is due; refund order %s instead", stored.OrderID)
	}
	return stored, err
}

func markRefunded(db *gorm.DB, reference string, from orderapi.PaymentStatus) error {
	return db.Table("payments").Where("reference = ? AND status = ?", reference, from).
		Updates(map[string]any{"status": orderapi.PaymentRefunded, "refunded_at": now}).Error
}

func (s *Store) payment(ctx context.Context, reference string) (stored orderapi.Payment, err error) {
	err = s.db.WithContext(ctx).Where("reference = ?", reference).Take(&stored).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		err = problem.New(problem.NotFound, "no payment has this reference")
	}
	return stored, err
}

// ListPayments pages through payments, newest first.
func (s *Store) ListPayments(ctx context.Context, q orderapi.PaymentQuery) (list page.List[orderapi.Payment], err error) {
	w, err := newestFirst(q.Page)
	if err != nil {
		return list, err
	}
	query, index := s.db.WithContext(ctx), "PRIMARY"
	if q.Status != "" {
		query, index = query.Where("status = ?", q.Status), "by_status"
	}
	if q.Reference != "" {
		query, index = query.Where("reference = ?", q.Reference), "by_reference"
	}
	var rows []payment
	err = w.of(query.Table("payments FORCE INDEX (" + index + ")")).Find(&rows).Error
	stored := page.Of(q.Page, rows, func(p payment) any { return p.Seq })
	return page.Map(stored, func(p payment) orderapi.Payment { return p.Payment }), err
}
