package shopapi

import (
	"net/http"
	"time"

	"seckill/internal/page"
	"seckill/order-svc/orderapi"
)

// The routes about events, and the webhooks that deliver them.
var (
	ListEvents = route[EventsQuery, page.List[Event]]("listEvents", "GET /v1/admin/events", Viewer,
		"List events, oldest first; next is never null, and at the end is where to go on later")
	PutWebhook = route[WebhookRequest, Webhook]("putWebhook", "PUT /v1/admin/webhooks/{name}", Admin,
		"Create a webhook, whose secret is shown this once, or change it").answering(http.StatusCreated, http.StatusOK)
	ListWebhooks = route[page.Request, page.List[Webhook]]("listWebhooks", "GET /v1/admin/webhooks", Viewer,
		"List webhooks by name")
	GetWebhook = route[NamePath, Webhook]("getWebhook", "GET /v1/admin/webhooks/{name}", Viewer,
		"Read a webhook, with the state of its deliveries")
	DeleteWebhook = route[NamePath, Webhook]("deleteWebhook", "DELETE /v1/admin/webhooks/{name}", Admin,
		"Delete a webhook")
	RotateWebhook = route[NamePath, Webhook]("rotateWebhook", "POST /v1/admin/webhooks/{name}/rotate", Admin,
		"Give a webhook a new secret; for a day, the old one signs too")
	ReplayWebhook = route[ReplayRequest, Webhook]("replayWebhook", "POST /v1/admin/webhooks/{name}/replay", Admin,
		"Have a webhook go on from a point in time")
)

// Events and webhooks look the same inside and outside.
type (
	// Event is one change, with who made it.
	Event = orderapi.Event
	// Webhook is an endpoint that is sent events.
	Webhook = orderapi.Webhook
)

// EventsQuery filters events by the fields that are set.
type EventsQuery struct {
	Sale  string               `query:"sale" maxLength:"64"`
	Order string               `query:"order" maxLength:"64" doc:"Only the events of this order and its payments."`
	Types []orderapi.EventType `query:"type" doc:"Only these types, with commas between them."`
	Wait  Wait                 `query:"wait" doc:"Seconds to wait for an event, if there is none yet."`
	page.Request
}

// WebhookRequest is the input of PutWebhook.
type WebhookRequest struct {
	Name string `path:"name"`
	Body NewWebhook
}

// NewWebhook says where to send which events.
type NewWebhook struct {
	URL   string               `json:"url" minLength:"1"`
	Types []orderapi.EventType `json:"types,omitzero" doc:"By default, all."`
}

// ReplayRequest is the input of ReplayWebhook.
type ReplayRequest struct {
	Name string `path:"name"`
	Body Replay
}

// Replay says from when a webhook's events are sent again.
type Replay struct {
	From time.Time `json:"from"`
}
