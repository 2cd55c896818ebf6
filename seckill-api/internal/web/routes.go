package web

import (
	"net/http"
	"slices"

	"seckill/stock-svc/stockapi"
)

const (
	get   = http.MethodGet
	post  = http.MethodPost
	put   = http.MethodPut
	patch = http.MethodPatch
)

func paged(parameters ...string) []string { return append(parameters, "limit", "cursor") }

func (a *api) routes() []route {
	routes := slices.Concat(a.openRoutes(), a.buyerRoutes(), a.saleRoutes(), a.orderRoutes())
	return append(routes, documentRoute(routes))
}

func (a *api) openRoutes() []route {
	return []route{
		{method: get, path: "/healthz", access: anyone, action: answers(alive),
			name: "health", summary: "Check that the process is alive"},
		{method: get, path: "/readyz", access: anyone, action: answers(a.ready),
			name: "readiness", summary: "Check that purchases can queue"},
		{method: get, path: "/v1/sales", access: anyone, action: answers(a.listSales), parameters: paged(),
			name: "listSales", summary: "List sales by id"},
		{method: get, path: "/v1/sales/{sale}", access: anyone, action: answers(a.getSale),
			name: "getSale", summary: "Read a sale, with the server's time and the units that remain"},
	}
}

func (a *api) buyerRoutes() []route {
	return []route{
		{method: post, path: "/v1/sales/{sale}/purchases", access: buyers, action: takes(a.buy),
			parameters: []string{"wait", keyHeader}, statuses: []int{http.StatusAccepted},
			name: "buy", summary: "Queue a purchase, or find the one that was sent with this key"},
		{method: get, path: "/v1/sales/{sale}/purchases", access: buyers, action: answers(a.listOwnPurchases), parameters: paged(),
			name: "listOwnPurchases", summary: "List the buyer's purchases in a sale, newest first"},
		{method: get, path: "/v1/sales/{sale}/purchases/{id}", access: buyers, action: answers(a.getOwnPurchase), parameters: []string{"wait"},
			name: "getOwnPurchase", summary: "Read one of the buyer's purchases"},
		{method: get, path: "/v1/orders", access: buyers, action: answers(a.listOrders), parameters: paged("sale", "status"),
			name: "listOwnOrders", summary: "List the buyer's orders, newest first"},
		{method: get, path: "/v1/orders/{id}", access: buyers, action: answers(a.getOrder),
			name: "getOwnOrder", summary: "Read one of the buyer's orders"},
		{method: post, path: "/v1/orders/{id}/cancel", access: buyers, action: answers(a.cancel),
			name: "cancelOwnOrder", summary: "Cancel one of the buyer's unpaid orders"},
	}
}

func (a *api) saleRoutes() []route {
	const sale = "/v1/admin/sales/{sale}"
	return []route{
		{method: put, path: sale, action: takes(a.createSale), statuses: []int{http.StatusCreated, http.StatusOK},
			name: "createSale", summary: "Create a sale; a repeat of the first request gets 200"},
		{method: patch, path: sale, action: takes(a.editSale),
			name: "editSale", summary: "Change a sale; earlier purchases keep their price"},
		{method: post, path: sale + "/restock", action: takes(a.restock), parameters: []string{keyHeader + "!"},
			name: "restock", summary: "Add or withdraw units, once for each key"},
		{method: post, path: sale + "/pause", action: a.switchSale(stockapi.Edit{Paused: new(true)}),
			name: "pauseSale", summary: "Stop taking purchases for now"},
		{method: post, path: sale + "/resume", action: a.switchSale(stockapi.Edit{Paused: new(false)}),
			name: "resumeSale", summary: "Take purchases again"},
		{method: post, path: sale + "/close", action: a.switchSale(stockapi.Edit{Close: true}),
			name: "closeSale", summary: "End a sale for good"},
		{method: get, path: sale + "/stats", action: answers(a.stats),
			name: "getStats", summary: "Read a sale's live figures"},
		{method: get, path: sale + "/purchases", action: answers(a.listPurchases), parameters: paged("buyer!"),
			name: "listPurchases", summary: "List a buyer's purchases in a sale, with their gids"},
		{method: get, path: sale + "/orders.csv", action: action{run: a.export}, parameters: []string{"status"},
			name: "exportOrders", summary: "Stream a sale's orders as CSV, oldest first"},
		{method: get, path: sale + "/audit", action: patiently(a.Audit),
			name: "auditSale", summary: "Compare a sale's gate and both databases"},
		{method: post, path: sale + "/repair", action: patiently(a.Repair),
			name: "repairSale", summary: "Put right what the audit finds, and audit again"},
	}
}

func (a *api) orderRoutes() []route {
	const order = "/v1/admin/orders/{id}"
	return []route{
		{method: get, path: "/v1/admin/orders", action: answers(a.listOrders), parameters: paged("buyer", "sale", "status"),
			name: "listOrders", summary: "List anybody's orders, newest first"},
		{method: get, path: order, access: operatorsAndPayments, action: answers(a.getOrder),
			name: "getOrder", summary: "Read an order, with its payments and gid"},
		{method: post, path: order + "/payment", access: operatorsAndPayments, action: takes(a.pay),
			name: "reportPayment", summary: "Report a payment; one that cannot be applied is recorded, and gets 409 refund_due"},
		{method: post, path: order + "/refund", action: takes(a.refund),
			name: "refundOrder", summary: "Refund a paid order"},
		{method: post, path: order + "/cancel", action: answers(a.cancel),
			name: "cancelOrder", summary: "Cancel an unpaid order for its buyer"},
		{method: get, path: "/v1/admin/payments", action: answers(a.listPayments), parameters: paged("payment status", "reference"),
			name: "listPayments", summary: "List payments, newest first"},
		{method: post, path: "/v1/admin/payments/{reference}/refunded", action: answers(a.settleRefund),
			name: "settleRefund", summary: "Record that a refund which was due has been made"},
		{method: get, path: "/v1/admin/transactions/{gid}/barriers", action: answers(a.barriers),
			name: "getBarriers", summary: "Read a transaction's barrier rows in both databases"},
	}
}
