package console

import (
	"context"

	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

// recordPayment is for money that came some other way than through the provider's reports.
func (v *visit) recordPayment() error {
	order, f, err := v.orderForm("Record a payment", "Record payment")
	if err != nil {
		return err
	}
	f.Fields = []field{
		{Name: "reference", Label: "The payment's reference", Required: true},
		{Name: "amount", Label: "Amount in " + order.Currency, Kind: "money", Initial: typedMoney(order.Amount, order.Currency), Required: true},
		reasonField,
	}
	return v.ask(f, func() error {
		amount := f.money("amount", order.Currency)
		if f.hasMistakes() {
			return errMistakes
		}
		_, err := v.shop.Pay(v.ctx, order.ID, f.text("reference"), *amount)
		switch {
		case problem.Is(err, problem.RefundDue):
			return v.redirect(f.Back, "not-applied")
		case err != nil:
			return err
		}
		return v.redirect(f.Back, "paid")
	})
}

// payments lists payments, each with a currency if one can be found. A payment
// for a purchase that failed has no order to take one from, so it gets its sale's.
func (v *visit) payments(query orderapi.PaymentQuery) (page.List[shopapi.Payment], error) {
	list, err := v.shop.Payments(v.ctx, query)
	ctx, cancel := context.WithTimeout(v.ctx, optionalPartTimeout)
	defer cancel()
	for i, payment := range list.Items {
		if payment.Currency != "" {
			continue
		}
		if failed, _ := shopapi.ListFailedPurchases.Call(ctx, v.shop, shopapi.FailedQuery{ID: payment.OrderID}); len(failed.Items) > 0 {
			sale, _ := v.shop.Sale(ctx, failed.Items[0].SaleID)
			list.Items[i].Currency = sale.Currency
		}
	}
	return list, err
}
