package web

import (
	"cmp"

	"seckill/internal/page"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

var (
	orderStatuses   = []orderapi.Status{orderapi.Unpaid, orderapi.Paid, orderapi.Cancelled, orderapi.Expired, orderapi.Refunded}
	paymentStatuses = []orderapi.PaymentStatus{orderapi.PaymentApplied, orderapi.PaymentRefundDue, orderapi.PaymentRefunded}
)

// order names the path's order. For a buyer, it must be their own.
func (c call) order() orderapi.Ref { return orderapi.Ref{ID: c.Param("id"), Buyer: c.buyer} }

// shown is an order as this caller may see it.
func (c call) shown(order shopapi.Order) shopapi.Order {
	if c.buyer != "" {
		order.GID, order.Payments = "", nil
	}
	return order
}

func (a *api) getOrder(c call) (shopapi.Order, error) {
	order, err := orderapi.GetOrder.Call(c.ctx(), a.Orders, c.order())
	return c.shown(order), err
}

func (a *api) listOrders(c call) (list page.List[shopapi.Order], err error) {
	request, pageErr := c.page()
	status, statusErr := statusFilter(c, orderStatuses)
	if err := cmp.Or(pageErr, statusErr); err != nil {
		return list, err
	}
	list, err = orderapi.ListOrders.Call(c.ctx(), a.Orders, orderapi.Query{
		Buyer: cmp.Or(c.buyer, c.query.Get("buyer")), Sale: c.query.Get("sale"), Status: status, Page: request,
	})
	return page.Map(list, c.shown), err
}

func (a *api) cancel(c call) (shopapi.Order, error) {
	defer a.Shop.OrderChanged()
	order, err := orderapi.Cancel.Call(c.ctx(), a.Orders, c.order())
	return c.shown(order), err
}

func (a *api) refund(c call, body shopapi.Refund) (shopapi.Order, error) {
	defer a.Shop.OrderChanged()
	return orderapi.Refund.Call(c.ctx(), a.Orders, orderapi.Refunding{ID: c.Param("id"), Restock: valueOr(body.Restock, true)})
}

func (a *api) pay(c call, body shopapi.PaymentReport) (shopapi.Order, error) {
	err := cmp.Or(
		checkPresent("reference", body.Reference != ""), checkText("reference", body.Reference, 1, maxIDBytes),
		checkPresent("amount", body.Amount != nil), checkNumber("amount", body.Amount, 0, maxAmount),
	)
	if err != nil {
		return shopapi.Order{}, err
	}
	defer a.Shop.OrderChanged()
	return orderapi.Pay.Call(c.ctx(), a.Orders, orderapi.Report{OrderID: c.Param("id"), Reference: body.Reference, Amount: *body.Amount})
}

func (a *api) listPayments(c call) (none page.List[shopapi.Payment], err error) {
	request, pageErr := c.page()
	status, statusErr := statusFilter(c, paymentStatuses)
	if err := cmp.Or(pageErr, statusErr); err != nil {
		return none, err
	}
	return orderapi.ListPayments.Call(c.ctx(), a.Orders, orderapi.PaymentQuery{Status: status, Reference: c.query.Get("reference"), Page: request})
}

func (a *api) settleRefund(c call) (shopapi.Payment, error) {
	return orderapi.SettleRefund.Call(c.ctx(), a.Orders, c.Param("reference"))
}
