package shop_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

func TestPartialRefundsCountOnceAndShowInStatsAndExport(t *testing.T) {
	s := newSale(t, sharedStack(t), 3, shopapi.NewSale{PerBuyerLimit: new(3)})
	purchase, err := s.as("li").Buy(t.Context(), s.id, "", shopapi.NewPurchase{Quantity: new(3)}, 30)
	require.NoError(t, err)
	_, err = s.Payments.Pay(t.Context(), purchase.ID, s.id, 3*price)
	require.NoError(t, err)
	b := newBrowser(t, s.Rig)
	refund := func(reference string, amount, units int) reply {
		body := fmt.Sprintf(`{"reference":"%s%s","amount":%d,"quantity":%d}`, s.id, reference, amount, units)
		return b.send(s.PaymentToken, "POST /v1/admin/orders/"+purchase.ID+"/refunds", body)
	}

	for range 2 {
		order := refund("a", price, 1).is(http.StatusOK)
		require.Equal(t, []any{"paid", float64(price), 1.0}, []any{order.field("status"), order.field("refunded_amount"), order.field("refunded_quantity")})
	}
	s.awaitUnits(1, 3)
	refund("b", 2*price+1, 0).refuses(problem.Conflict, "")
	refund("b", 0, 0).refuses(problem.Invalid, "amount")
	stats := b.send(s.OperatorToken, "GET /v1/admin/sales/"+s.id+"/stats", "").is(http.StatusOK)
	require.Equal(t, []any{float64(3 * price), float64(price)}, []any{stats.field("paid_amount"), stats.field("refunded_amount")})
	row := s.exported(orderapi.Paid)[0]
	require.Equal(t, []string{"3", "1999", "1"}, []string{row["quantity"], row["refunded_amount"], row["refunded_quantity"]})
	require.Nil(t, b.send(s.Token(s.buyer("li")), "GET /v1/orders/"+purchase.ID, "").is(http.StatusOK).field("refunds"), "the provider's references are not the buyer's")

	require.Equal(t, "refunded", refund("b", 2*price, 0).is(http.StatusOK).field("status"))
	s.awaitUnits(3, 3)
	s.awaitCleanAudit()
}

func TestRefundBeforeItsPaymentNeverLooksReadyToShip(t *testing.T) {
	s := newSale(t, sharedStack(t), 1, shopapi.NewSale{})
	b, order := newBrowser(t, s.Rig), "POST /v1/admin/orders/"+s.order("li")
	b.send(s.PaymentToken, order+"/refunds", `{"reference":"re`+s.id+`","amount":1999}`).is(http.StatusAccepted)
	require.Equal(t, "refunded", b.send(s.PaymentToken, order+"/payment", `{"reference":"`+s.id+`","amount":1999}`).is(http.StatusOK).field("status"))
	require.Empty(t, s.events(orderapi.EventOrderPaid))
	s.awaitUnits(1, 1)
}

func TestPaymentInAnotherCurrencyIsARefundDue(t *testing.T) {
	s := newSale(t, sharedStack(t), 1, shopapi.NewSale{Currency: "EUR"})
	b, pay := newBrowser(t, s.Rig), "POST /v1/admin/orders/"+s.order("li")+"/payment"
	b.send(s.PaymentToken, pay, `{"reference":"a`+s.id+`","amount":1999,"currency":"USD"}`).refuses(problem.RefundDue, "wrong_currency")
	require.Equal(t, "paid", b.send(s.PaymentToken, pay, `{"reference":"b`+s.id+`","amount":1999,"currency":"eur"}`).is(http.StatusOK).field("status"))
}

func TestPaymentRightAfterThe202IsApplied(t *testing.T) {
	const buyers = 20
	s := newSale(t, sharedStack(t), buyers, shopapi.NewSale{})
	for n := range buyers {
		purchase, err := s.as(fmt.Sprint(n)).Buy(t.Context(), s.id, "", shopapi.NewPurchase{}, 0)
		require.NoError(t, err)
		order, err := s.Payments.Pay(t.Context(), purchase.ID, purchase.ID, price)
		for end := time.Now().Add(patience); problem.Is(err, problem.Unavailable) && time.Now().Before(end); time.Sleep(poll) {
			order, err = s.Payments.Pay(t.Context(), purchase.ID, purchase.ID, price)
		}
		require.NoError(t, err)
		require.Equal(t, orderapi.Paid, order.Status)
	}
	s.awaitCleanAudit()
}

func TestExtendingASaleMovesOnlyEarlierDeadlinesOfUnpaidOrders(t *testing.T) {
	s := newSale(t, sharedStack(t), 3, shopapi.NewSale{})
	b, soon, late, paid := newBrowser(t, s.Rig), s.order("soon"), s.order("late"), s.paidOrder("paid")
	const first, second = "2101-01-01T00:00:00Z", "2102-01-01T00:00:00Z"
	b.send(s.OperatorToken, "PATCH /v1/admin/orders/"+late, `{"pay_by":"`+second+`"}`).is(http.StatusOK)
	b.send(s.OperatorToken, "PATCH /v1/admin/orders/"+paid, `{"pay_by":"`+second+`"}`).refuses(problem.Conflict, "paid")
	b.send(s.OperatorToken, "PATCH /v1/admin/orders/"+soon, `{"pay_by":"2001-01-01T00:00:00Z"}`).refuses(problem.Invalid, "pay_by")
	b.send(s.OperatorToken, "PATCH /v1/admin/orders/"+soon, `{}`).refuses(problem.Invalid, "pay_by: is required")
	b.send(s.OperatorToken, "POST /v1/admin/sales/"+newID()+"/extend", `{"pay_by":"`+first+`"}`).refuses(problem.NotFound, "")

	require.Equal(t, 1.0, b.send(s.OperatorToken, "POST /v1/admin/sales/"+s.id+"/extend", `{"pay_by":"`+first+`"}`).is(http.StatusOK).field("extended"))
	for id, deadline := range map[string]string{soon: first, late: second} {
		require.Equal(t, deadline, b.send(s.OperatorToken, "GET /v1/admin/orders/"+id, "").field("pay_by"))
	}
}
