package orders

import (
	"context"
	"slices"

	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/order-svc/orderapi"
)

// ReportRefund records refunds that a provider has made.
func (s *Store) ReportRefund(ctx context.Context, reports []orderapi.RefundReport) ([]rpc.Verdict[orderapi.RefundReceipt], error) {
	return serve[orderapi.RefundReport, orderapi.RefundReceipt](ctx, s.steps, reports, func(report orderapi.RefundReport) request {
		return request{
			orderID: report.OrderID, payment: report.Payment, refund: report.Reference,
			decide: func(a *account) (any, error) { return a.reportRefund(report) },
		}
	})
}

func (a *account) reportRefund(report orderapi.RefundReport) (none orderapi.RefundReceipt, _ error) {
	if err := a.checkOwner(a.refundOwners, report.Reference, "refund"); err != nil {
		return none, err
	}
	if i := slices.IndexFunc(a.refunds, func(r *refund) bool { return r.Reference == report.Reference }); i >= 0 {
		r := a.refunds[i]
		if r.Status == orderapi.RefundWaiting && report.Payment != "" && r.isRepeatedBy(report) {
			if err := a.correctPayment(r, report.Payment, report.Cause); err != nil {
				return none, err
			}
		}
		return a.receiptFor(r, report)
	}
	switch owner, known := a.paymentOwners[report.Payment]; {
	case !a.mayBeAnOrder():
		return none, errNoOrder
	case report.Amount == 0 && report.Quantity == 0:
		return none, problem.Field("amount", "must be above 0 unless the refund gives units back")
	case known && owner != a.id:
		return none, problem.New(problem.Conflict, "the payment is of order %s", owner)
	case len(a.refunds) >= orderapi.MaxRefunds:
		return none, problem.New(problem.Conflict, "the order has %d refunds, which is the most that one can have", len(a.refunds))
	}
	r, err := a.addRefund(orderapi.RefundRecord{
		Reference: report.Reference, Payment: report.Payment, Amount: report.Amount, Quantity: report.Quantity, Restock: report.Restock,
	}, report.Cause)
	if err != nil {
		return none, err
	}
	a.refundOwners[r.Reference] = a.id
	if r.Status == orderapi.RefundWaiting && a.order == nil {
		// With no order to lock, a payment that is being judged now may miss this refund. A second pass finds that payment.
		return none, rpc.ErrAgain
	}
	return a.receiptFor(r, report)
}

func (r *refund) isRepeatedBy(report orderapi.RefundReport) bool {
	return r.Amount == report.Amount && r.Quantity == report.Quantity && r.Restock == report.Restock
}

func (a *account) receiptFor(r *refund, report orderapi.RefundReport) (none orderapi.RefundReceipt, _ error) {
	switch {
	case report.Payment != "" && r.Payment != "" && report.Payment != r.Payment:
		return none, problem.New(problem.Conflict, "the reference is already that of a refund of payment %s", r.Payment)
	case !r.isRepeatedBy(report):
		return none, problem.New(problem.Conflict, "the reference is already that of a refund of %d and %d units, with restock set to %t",
			r.Amount, r.Quantity, r.Restock)
	case r.Status == orderapi.RefundRejected:
		return none, problem.New(problem.Conflict, "the refund came before its payment, and was more than was left of that")
	}
	return orderapi.RefundReceipt{Order: a.whole(), Waiting: r.Status == orderapi.RefundWaiting}, nil
}

// Refund ends paid orders, each with a refund of all that is left of it.
func (s *Store) Refund(ctx context.Context, asked []orderapi.Refunding) ([]rpc.Verdict[orderapi.Order], error) {
	return serve[orderapi.Refunding, orderapi.Order](ctx, s.steps, asked, func(refunding orderapi.Refunding) request {
		return request{orderID: refunding.ID, decide: func(a *account) (any, error) { return a.refundRest(refunding) }}
	})
}

func (a *account) refundRest(refunding orderapi.Refunding) (none orderapi.Order, err error) {
	switch o := a.order; {
	case o == nil:
		return none, errNoOrder
	case o.Status == orderapi.Paid:
		rest := orderapi.RefundRecord{Amount: o.Amount - o.RefundedAmount, Quantity: o.liveUnits(), Restock: refunding.Restock}
		_, err = a.addRefund(rest, refunding.Cause)
	case o.Status != orderapi.Refunded:
		err = problem.New(problem.Conflict, "the order is %s, and only a paid order can be refunded", o.Status)
	case o.writeOff == refunding.Restock:
		err = problem.New(problem.Conflict, "the order has already been refunded with restock set to %t", !o.writeOff)
	}
	return a.whole(), err
}

// SettleRefund records that what was due on payments has been sent back.
func (s *Store) SettleRefund(ctx context.Context, asked []orderapi.Settling) ([]rpc.Verdict[orderapi.Payment], error) {
	return serve[orderapi.Settling, orderapi.Payment](ctx, s.steps, asked, func(settling orderapi.Settling) request {
		return request{payment: settling.Reference, decide: func(a *account) (any, error) { return a.settle(settling) }}
	})
}

func (a *account) settle(settling orderapi.Settling) (none orderapi.Payment, _ error) {
	p := a.payment(settling.Reference)
	switch {
	case p == nil:
		return none, problem.New(problem.NotFound, "no payment has this reference")
	case p.Status == orderapi.PaymentApplied:
		return none, problem.New(problem.Conflict, "the payment was applied, so no refund is due; refund order %s instead", a.id)
	case p.Status == orderapi.PaymentWaiting:
		return none, problem.New(problem.Conflict, "the payment is waiting for order %s, so no refund is due yet", a.id)
	case p.Status == orderapi.PaymentRefunded:
		earlier := p.Payment
		earlier.AlreadyRefunded = true
		return earlier, nil
	}
	_, err := a.addRefund(orderapi.RefundRecord{Payment: p.Reference, Amount: p.Amount - p.RefundedAmount}, settling.Cause)
	return p.Payment, err
}
