package shopapi

import (
	"time"

	"seckill/internal/page"
	"seckill/order-svc/orderapi"
)

// The routes about orders.
var (
	ListOwnOrders = route[OwnOrdersQuery, page.List[Order]]("listOwnOrders", "GET /v1/orders", Buyer,
		"List the buyer's orders, newest first")
	GetOwnOrder = route[OrderPath, Order]("getOwnOrder", "GET /v1/orders/{id}", Buyer,
		"Read one of the buyer's orders")
	CancelOwnOrder = route[OrderPath, Order]("cancelOwnOrder", "POST /v1/orders/{id}/cancel", Buyer,
		"Cancel one of the buyer's unpaid orders")
	ListOrders = route[OrdersQuery, page.List[Order]]("listOrders", "GET /v1/admin/orders", Viewer,
		"List anybody's orders, newest first")
	GetOrder = route[OrderPath, Order]("getOrder", "GET /v1/admin/orders/{id}", Viewer,
		"Read an order, with its payments, refunds and gid").forPaymentsToo()
	CancelOrder = route[OrderPath, Order]("cancelOrder", "POST /v1/admin/orders/{id}/cancel", Support,
		"Cancel an unpaid order for its buyer")
	ExtendOrder = route[ToOrder[Deadline], Order]("extendOrder", "PATCH /v1/admin/orders/{id}", Support,
		"Give an unpaid order a new deadline")
	ExtendSale = route[ToSale[Deadline], Extended]("extendSale", "POST /v1/admin/sales/{sale}/extend", Admin,
		"Put off the deadline of each of a sale's unpaid orders, unless it is later already")
	ExportOrders = route[ExportQuery, CSV]("exportOrders", "GET /v1/admin/sales/{sale}/orders.csv", Viewer,
		"Stream a sale's orders as CSV, oldest first")
)

// Order is what a settled purchase becomes. It looks the same inside and outside.
type Order = orderapi.Order

// CSV is the reply of a route that streams text/csv. Read it with the route's Open method.
type CSV string

// OrderPath names an order.
type OrderPath struct {
	ID string `path:"id"`
}

// ToOrder is a body that is sent to an order.
type ToOrder[Body any] struct {
	ID   string `path:"id"`
	Body Body
}

// OwnOrdersQuery filters a buyer's orders by the fields that are set.
type OwnOrdersQuery struct {
	Sale   string          `query:"sale" maxLength:"64"`
	Status orderapi.Status `query:"status"`
	page.Request
}

// OrdersQuery filters everybody's orders by the fields that are set.
type OrdersQuery struct {
	OwnOrdersQuery
	Buyer string `query:"buyer" maxLength:"128"`
}

// ExportQuery is the input of ExportOrders.
type ExportQuery struct {
	Sale   string          `path:"sale"`
	Status orderapi.Status `query:"status"`
}

// Deadline is the body that gives unpaid orders more time.
type Deadline struct {
	PayBy time.Time `json:"pay_by" doc:"It must be in the future."`
}

// Extended is the reply of ExtendSale.
type Extended struct {
	Extended int `json:"extended" doc:"The orders whose deadline this request has moved."`
}
