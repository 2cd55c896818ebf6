package console

import (
	"context"
	"fmt"

	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

type ordersPage struct {
	paged[shopapi.Order]
	Sale, Status string
	Statuses     []orderapi.Status
}

func (v *visit) orders() error {
	data := ordersPage{
		Sale: v.FormValue("sale"), Status: v.FormValue("status"),
		Statuses: []orderapi.Status{orderapi.Unpaid, orderapi.Paid, orderapi.Cancelled, orderapi.Expired, orderapi.Refunded},
	}
	list, err := v.shop.FindOrders(v.ctx, orderapi.Query{Sale: data.Sale, Status: orderapi.Status(data.Status), Page: v.page()})
	if isOutage(err) {
		return err
	}
	data.paged = pagedOf(v, list)
	return renderList(v, data.paged, view{Template: "orders", Title: "Orders", Section: "orders", Problem: err, Data: data})
}

type orderPage struct {
	shopapi.Order
	History history
}

func (v *visit) order() error {
	order, err := v.shop.FindOrder(v.ctx, v.PathValue("id"))
	if problem.Is(err, problem.NotFound) { // it may be a purchase that failed
		return v.redirect(withParameter("/search", "q", v.PathValue("id")), "")
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(v.ctx, optionalPartTimeout)
	defer cancel()
	data := orderPage{order, v.history(orderEvents(ctx, v.shop, order))}
	return v.render(view{Template: "order", Title: "Order " + order.ID, Section: "orders", Data: data})
}

// orderForm reads the order that the path names, and makes a form that says which it is and leads back to it.
func (v *visit) orderForm(title, button string) (shopapi.Order, *form, error) {
	order, err := v.shop.FindOrder(v.ctx, v.PathValue("id"))
	about := fmt.Sprintf("Order %s: %d × %s in %s, for %s.", order.ID, order.Quantity, money(order.UnitPrice, order.Currency), order.SaleID, order.Buyer)
	return order, &form{Title: title, Intro: []string{about}, Button: button, Back: link("orders", order.ID), Section: "orders"}, err
}

// alreadyDone tells the second of two people who do the same thing that theirs was not the one that counted.
func alreadyDone(order shopapi.Order) error {
	return problem.New(problem.Conflict, "nothing was done: the order is %s. Its page says who made it so, and when", order.Status)
}

func (v *visit) cancelOrder() error {
	order, f, err := v.orderForm("Cancel this order?", "Cancel order")
	if err != nil {
		return err
	}
	if !order.Status.Live() {
		return alreadyDone(order)
	}
	f.Fields, f.Dangerous = []field{reasonField}, true
	return v.confirm(f, "cancel", func() error {
		_, err := v.shop.CancelAny(v.ctx, order.ID)
		return err
	})
}

func (v *visit) extendOrder() error {
	order, f, err := v.orderForm("Give more time to pay", "Extend")
	if err != nil {
		return err
	}
	f.Fields = []field{{Name: "pay_by", Label: "Pay by", Kind: "time", Initial: picked(&order.PayBy, v.zone), Required: true}, reasonField}
	return v.confirm(f, "extend", func() error {
		payBy := f.time("pay_by")
		if f.hasMistakes() {
			return errMistakes
		}
		_, err := shopapi.ExtendOrder.Call(v.ctx, v.shop, shopapi.ToOrder[shopapi.Deadline]{ID: order.ID, Body: shopapi.Deadline{PayBy: *payBy}})
		return err
	})
}
