package console

import (
	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
)

const homePath = "/transactions"

// route is a page, and the least role that may open it. The API checks the role again, but DTM knows of none.
type route struct {
	// A pattern without a method is a form: GET shows it, and POST carries it out.
	pattern string
	role    shopapi.Role
	handle  func(*visit) error
}

var routes = []route{
	{"/login", shopapi.Anyone, (*visit).login},
	{"POST /logout", shopapi.Anyone, (*visit).logout},
	{"/zone", shopapi.Viewer, (*visit).chooseZone},

	{"GET /transactions", shopapi.Viewer, (*visit).transactions},
	{"/retry-all", shopapi.Admin, (*visit).retryAll},
	{"GET /transactions/{gid}", shopapi.Viewer, (*visit).transaction},
	{"/transactions/{gid}/retry", shopapi.Admin, (*visit).retry},
	{"/transactions/{gid}/stop", shopapi.Admin, (*visit).stop},
	{"GET /topics", shopapi.Viewer, (*visit).topics},
	{"/topics/subscribe", shopapi.Admin, (*visit).subscribe},
	{"/topics/unsubscribe", shopapi.Admin, (*visit).unsubscribe},
	{"/topics/delete", shopapi.Admin, (*visit).deleteTopic},

	{"GET /sales", shopapi.Viewer, (*visit).sales},
	{"/new-sale", shopapi.Admin, (*visit).createSale},
	{"GET /sales/{sale}", shopapi.Viewer, (*visit).sale},
	{"GET /sales/{sale}/stats", shopapi.Viewer, (*visit).stats},
	{"/sales/{sale}/edit", shopapi.Admin, (*visit).editSale},
	{"/sales/{sale}/restock", shopapi.Admin, (*visit).restock},
	{"POST /sales/{sale}/pause", shopapi.Admin, (*visit).pause},
	{"POST /sales/{sale}/resume", shopapi.Admin, (*visit).resume},
	{"/sales/{sale}/close", shopapi.Admin, (*visit).closeSale},
	{"/sales/{sale}/extend", shopapi.Admin, (*visit).extendSale},
	{"/sales/{sale}/delete", shopapi.Admin, (*visit).deleteSale},
	{"GET /sales/{sale}/draw", shopapi.Viewer, (*visit).draw},
	{"GET /sales/{sale}/stuck", shopapi.Viewer, (*visit).stuck},
	{"/sales/{sale}/purchases/{id}/fail", shopapi.Admin, (*visit).failPurchase},
	{"GET /sales/{sale}/audit", shopapi.Viewer, (*visit).audit},
	{"POST /sales/{sale}/audit", shopapi.Admin, (*visit).audit},
	{"GET /sales/{sale}/orders.csv", shopapi.Viewer, (*visit).export},

	{"GET /search", shopapi.Viewer, (*visit).search},
	{"GET /orders", shopapi.Viewer, (*visit).orders},
	{"GET /orders/{id}", shopapi.Viewer, (*visit).order},
	{"/orders/{id}/cancel", shopapi.Support, (*visit).cancelOrder},
	{"/orders/{id}/extend", shopapi.Support, (*visit).extendOrder},
	{"/orders/{id}/refund", shopapi.Support, (*visit).refundOrder},
	{"/orders/{id}/payment", shopapi.Admin, (*visit).recordPayment},
	{"GET /refunds", shopapi.Viewer, (*visit).refunds},
	{"/refunds/settle", shopapi.Support, (*visit).settleRefund},

	{"GET /events", shopapi.Viewer, (*visit).events},
	{"GET /blocks", shopapi.Viewer, (*visit).blocks},
	{"/buyers/block", shopapi.Support, (*visit).block},
	{"/buyers/erase", shopapi.Admin, (*visit).erase},
	{"/buyers/unblock", shopapi.Support, (*visit).unblock},
	{"GET /staff", shopapi.Viewer, (*visit).staff},
	{"/staff/add", shopapi.Admin, (*visit).addMember},
	{"/staff/remove", shopapi.Admin, (*visit).removeMember},
	{"GET /webhooks", shopapi.Viewer, (*visit).webhooks},
	{"/new-webhook", shopapi.Admin, (*visit).addWebhook},
	{"/webhooks/{name}/edit", shopapi.Admin, (*visit).editWebhook},
	{"/webhooks/{name}/rotate", shopapi.Admin, (*visit).rotateWebhook},
	{"/webhooks/{name}/replay", shopapi.Admin, (*visit).replayWebhook},
	{"/webhooks/{name}/delete", shopapi.Admin, (*visit).deleteWebhook},

	{"/", shopapi.Viewer, func(*visit) error { return problem.New(problem.NotFound, "the console has no such page") }},
}
