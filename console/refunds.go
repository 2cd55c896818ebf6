package console

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

const sendItYourself = "This records the refund, and moves no money: send that through your payment provider."

// refundOrder records the refund of all or a part of a paid order.
func (v *visit) refundOrder() error {
	order, f, err := v.orderForm("Refund this order", "Record refund")
	if err != nil {
		return err
	}
	left := order.Amount - order.RefundedAmount
	f.Intro = append(f.Intro, fmt.Sprintf("%s of it has not been refunded.", money(left, order.Currency)), sendItYourself)
	f.Fields = []field{
		{Name: "amount", Label: "Amount in " + order.Currency, Kind: "money", Initial: typedMoney(left, order.Currency), Required: true},
		{Name: "quantity", Label: "Units that come back", Kind: "number", Initial: "0", Required: true, Hint: "With the whole amount, all of them do."},
		{Name: "reference", Label: "The provider's id of the refund", Wide: true, Hint: "Give it if your provider reports refunds too, so that this one counts once."},
		{Name: "restock", Label: "Put the units on sale again", Kind: "checkbox", Initial: checkbox(true), Wide: true},
		reasonField,
	}
	if !v.isPost() && order.Status != orderapi.Paid {
		return alreadyDone(order)
	}
	return v.ask(f, func() error {
		amount, quantity := f.money("amount", order.Currency), f.count("quantity", 0)
		if f.hasMistakes() {
			return errMistakes
		}
		report := shopapi.RefundReport{
			Reference: cmp.Or(f.text("reference"), "console-"+f.text("key")), Amount: amount, Quantity: *quantity, Restock: new(f.ticked("restock")),
		}
		// Two people may have opened this form for one complaint. Sent again, it then counts.
		repeat := slices.ContainsFunc(order.Refunds, func(refund orderapi.RefundRecord) bool { return refund.Reference == report.Reference })
		if now := typedMoney(left, order.Currency); !repeat && f.text("old_amount") != now {
			f.Values.Set("old_amount", now)
			return problem.New(problem.Conflict, "nothing was done: a refund has been recorded since you opened this form. See the order's history first")
		}
		if _, err := shopapi.ReportRefund.Call(v.ctx, v.shop, shopapi.ToOrder[shopapi.RefundReport]{ID: order.ID, Body: report}); err != nil {
			return err
		}
		return v.redirect(f.Back, "settled")
	})
}

// refunds lists the payments that could not be applied.
func (v *visit) refunds() error {
	list, err := v.payments(orderapi.PaymentQuery{Status: orderapi.PaymentRefundDue, Page: v.page()})
	if err != nil {
		return err
	}
	due := pagedOf(v, list)
	return renderList(v, due, view{Template: "refunds", Title: "Refunds due", Section: "refunds", Data: due})
}

// settleRefund takes the reference from the address: in a form's field, a browser would rewrite its line breaks.
func (v *visit) settleRefund() error {
	reference := v.URL.Query().Get("reference")
	found, err := v.payments(orderapi.PaymentQuery{Reference: reference})
	if err != nil {
		return err
	}
	if reference == "" || len(found.Items) == 0 {
		return problem.New(problem.NotFound, "no payment has this reference")
	}
	payment := found.Items[0]
	if payment.Status == orderapi.PaymentRefunded {
		return v.alreadyRefunded(payment)
	}
	return v.confirm(&form{
		Title:  "Has " + money(payment.Amount-payment.RefundedAmount, payment.Currency) + " been sent back?",
		Intro:  []string{"The payment's reference is " + reference, sendItYourself},
		Fields: []field{reasonField}, Button: "Mark refunded", Back: v.back("/refunds"), Section: "refunds",
	}, "settled", func() error {
		payment, err := v.shop.SettleRefund(v.ctx, reference)
		if payment.AlreadyRefunded {
			return v.alreadyRefunded(payment)
		}
		return err
	})
}

func (v *visit) alreadyRefunded(payment shopapi.Payment) error {
	var when string
	if payment.RefundedAt != nil {
		when = " at " + v.clock(*payment.RefundedAt)
	}
	return problem.New(problem.Conflict, "%s already marked this payment refunded%s. If you have sent the money too, it has gone out twice",
		strconv.Quote(cmp.Or(payment.RefundedBy, "someone")), when)
}
