package shop_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/lab/fixture"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

func TestPartialRefundsCountOnceAndShowInStatsAndExport(t *testing.T) {
	s := saletest.OneEach(t, sharedStack(t), batch.Saga, 3, fixture.Limit(3))
	purchase, err := s.As("li").Buy(t.Context(), s.ID, "", shopapi.NewPurchase{Quantity: new(3)}, 30)
	require.NoError(t, err)
	_, err = s.Stack.Payments.Pay(t.Context(), purchase.ID, s.ID, 3*price)
	require.NoError(t, err)
	b := newBrowser(t, s.Stack)
	refund := func(reference string, amount, units int) reply {
		body := fmt.Sprintf(`{"reference":"%s%s","amount":%d,"quantity":%d}`, s.ID, reference, amount, units)
		return b.send(s.Stack.PaymentToken, "POST /v1/admin/orders/"+purchase.ID+"/refunds", body)
	}

	for range 2 {
		order := refund("a", price, 1).is(http.StatusOK)
		require.Equal(t, []any{"paid", float64(price), 1.0}, []any{order.field("status"), order.field("refunded_amount"), order.field("refunded_quantity")})
	}
	s.AwaitUnits(1, 3)
	refund("b", 2*price+1, 0).refuses(problem.Conflict, "")
	refund("b", 0, 0).refuses(problem.Invalid, "amount")
	stats := b.send(s.Stack.OperatorToken, "GET /v1/admin/sales/"+s.ID+"/stats", "").is(http.StatusOK)
	require.Equal(t, []any{float64(3 * price), float64(price)}, []any{stats.field("paid_amount"), stats.field("refunded_amount")})
	row := exported(s, orderapi.Paid)[0]
	require.Equal(t, []string{"3", "100", "1"}, []string{row["quantity"], row["refunded_amount"], row["refunded_quantity"]})
	require.Nil(t, b.send(s.Stack.Token(s.Own("li")), "GET /v1/orders/"+purchase.ID, "").is(http.StatusOK).field("refunds"), "the provider's references are not the buyer's")

	require.Equal(t, "refunded", refund("b", 2*price, 0).is(http.StatusOK).field("status"))
	s.AwaitUnits(3, 3)
	s.Clean()
}

func TestRefundBeforeItsPaymentNeverLooksReadyToShip(t *testing.T) {
	s := saletest.OneEach(t, sharedStack(t), batch.Saga, 1)
	b, order := newBrowser(t, s.Stack), "POST /v1/admin/orders/"+s.OrderAs("li")
	b.send(s.Stack.PaymentToken, order+"/refunds", `{"reference":"re`+s.ID+`","amount":100}`).is(http.StatusAccepted)
	require.Equal(t, "refunded", b.send(s.Stack.PaymentToken, order+"/payment", `{"reference":"`+s.ID+`","amount":100}`).is(http.StatusOK).field("status"))
	require.Empty(t, events(s, orderapi.EventOrderPaid))
	s.AwaitUnits(1, 1)
}

func TestPaymentInAnotherCurrencyIsARefundDue(t *testing.T) {
	s := saletest.OneEach(t, sharedStack(t), batch.Saga, 1, func(terms *shopapi.NewSale) { terms.Currency = "EUR" })
	b, pay := newBrowser(t, s.Stack), "POST /v1/admin/orders/"+s.OrderAs("li")+"/payment"
	b.send(s.Stack.PaymentToken, pay, `{"reference":"a`+s.ID+`","amount":100,"currency":"USD"}`).refuses(problem.RefundDue, "wrong_currency")
	require.Equal(t, "paid", b.send(s.Stack.PaymentToken, pay, `{"reference":"b`+s.ID+`","amount":100,"currency":"eur"}`).is(http.StatusOK).field("status"))
}

func TestPaymentRightAfterThe202IsApplied(t *testing.T) {
	const buyers = 20
	s := saletest.OneEach(t, sharedStack(t), batch.Saga, buyers)
	for n := range buyers {
		purchase, err := s.As(fmt.Sprint(n)).Buy(t.Context(), s.ID, "", shopapi.NewPurchase{}, 0)
		require.NoError(t, err)
		order, err := s.Stack.Payments.Pay(t.Context(), purchase.ID, purchase.ID, price)
		for end := time.Now().Add(patience); problem.Is(err, problem.Unavailable) && time.Now().Before(end); time.Sleep(poll) {
			order, err = s.Stack.Payments.Pay(t.Context(), purchase.ID, purchase.ID, price)
		}
		require.NoError(t, err)
		require.Equal(t, orderapi.Paid, order.Status)
	}
	s.Clean()
}

func TestExtendingASaleMovesOnlyEarlierDeadlinesOfUnpaidOrders(t *testing.T) {
	s := saletest.OneEach(t, sharedStack(t), batch.Saga, 3)
	b, soon, late, paid := newBrowser(t, s.Stack), s.OrderAs("soon"), s.OrderAs("late"), s.Pay(s.OrderAs("paid"))
	const first, second = "2101-01-01T00:00:00Z", "2102-01-01T00:00:00Z"
	b.send(s.Stack.OperatorToken, "PATCH /v1/admin/orders/"+late, `{"pay_by":"`+second+`"}`).is(http.StatusOK)
	b.send(s.Stack.OperatorToken, "PATCH /v1/admin/orders/"+paid, `{"pay_by":"`+second+`"}`).refuses(problem.Conflict, "paid")
	b.send(s.Stack.OperatorToken, "PATCH /v1/admin/orders/"+soon, `{"pay_by":"2001-01-01T00:00:00Z"}`).refuses(problem.Invalid, "pay_by")
	b.send(s.Stack.OperatorToken, "PATCH /v1/admin/orders/"+soon, `{}`).refuses(problem.Invalid, "pay_by: is required")
	b.send(s.Stack.OperatorToken, "POST /v1/admin/sales/"+newID()+"/extend", `{"pay_by":"`+first+`"}`).refuses(problem.NotFound, "")

	require.Equal(t, 1.0, b.send(s.Stack.OperatorToken, "POST /v1/admin/sales/"+s.ID+"/extend", `{"pay_by":"`+first+`"}`).is(http.StatusOK).field("extended"))
	for id, deadline := range map[string]string{soon: first, late: second} {
		require.Equal(t, deadline, b.send(s.Stack.OperatorToken, "GET /v1/admin/orders/"+id, "").field("pay_by"))
	}
}
