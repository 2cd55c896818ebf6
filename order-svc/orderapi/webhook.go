package orderapi

import (
	"time"

	"seckill/internal/redact"
	"seckill/internal/rpc"
)

// MaxWebhooks bounds the webhooks of one installation.
const MaxWebhooks = 32

// WebhookStatus is how deliveries to an endpoint are going.
type WebhookStatus string

// The statuses of a webhook.
const (
	WebhookOK WebhookStatus = "ok"
	// WebhookBehind has no failures, but an undelivered event that is more than 10 seconds old.
	WebhookBehind WebhookStatus = "behind"
	// WebhookFailing has events that its endpoint did not accept. They are being tried again.
	WebhookFailing WebhookStatus = "failing"
)

// WebhookStatuses lists every status.
var WebhookStatuses = []WebhookStatus{WebhookOK, WebhookBehind, WebhookFailing}

// WebhookTerms is where to send which events. No types means all but those about staff and webhooks.
// The order service checks each field.
type WebhookTerms struct {
	Name  string      `json:"name"`
	URL   string      `json:"url"`
	Types []EventType `json:"types,omitzero"`
	Cause Cause       `json:"cause,omitzero"`
}

// WebhookChange names a webhook to delete or to rotate.
type WebhookChange struct {
	Name  string `json:"name"`
	Cause Cause  `json:"cause,omitzero"`
}

// Webhook is an endpoint and the state of its deliveries.
type Webhook struct {
	Name string `json:"name"`
	// URL has its user, password and query hidden.
	URL   string      `json:"url"`
	Types []EventType `json:"types"`
	// Secret is set only in the reply that created the webhook, and in that of a rotation.
	Secret    string        `json:"secret,omitzero"`
	Status    WebhookStatus `json:"status"`
	CreatedAt time.Time     `json:"created_at"`
	// LagSeconds is the age of the oldest event that has yet to be delivered.
	LagSeconds int64 `json:"lag_seconds"`
	// Retrying counts the events that are set aside to be tried again.
	Retrying int `json:"retrying"`
	// LastError is the latest failure, while there is something to try again.
	LastError       string     `json:"last_error,omitzero"`
	LastDeliveredAt *time.Time `json:"last_delivered_at,omitzero"`
	// MissedBefore is set once events from before this time have passed the retention undelivered.
	MissedBefore *time.Time `json:"missed_before,omitzero"`
}

// SavedWebhook is the reply to PutWebhook.
type SavedWebhook struct {
	Webhook Webhook `json:"webhook"`
	New     bool    `json:"new"`
}

// Replay has a webhook go on from the first event at or after From, whether that is behind or ahead of where it is.
type Replay struct {
	Name  string    `json:"name"`
	From  time.Time `json:"from"`
	Cause Cause     `json:"cause,omitzero"`
}

// The calls about webhooks. GetWebhook takes a name.
const (
	// PutWebhook creates a webhook, which gets the events from now on, or changes its URL and types.
	PutWebhook   rpc.Endpoint[WebhookTerms, SavedWebhook] = "/rpc/webhooks/put"
	GetWebhook   rpc.Endpoint[string, Webhook]            = "/rpc/webhooks/get"
	ListWebhooks rpc.Endpoint[rpc.None, []Webhook]        = "/rpc/webhooks/list"
	// DeleteWebhook returns the webhook as it last stood.
	DeleteWebhook rpc.Endpoint[WebhookChange, Webhook] = "/rpc/webhooks/delete"
	// RotateWebhook makes a new secret. For a day, deliveries are signed with the old one too.
	RotateWebhook rpc.Endpoint[WebhookChange, Webhook] = "/rpc/webhooks/rotate"
	ReplayWebhook rpc.Endpoint[Replay, Webhook]        = "/rpc/webhooks/replay"
)

// WithoutPath is the webhook as it is shown to those who may not change it.
func (w Webhook) WithoutPath() Webhook {
	w.URL = redact.URLsAndPaths(w.URL)
	return w
}
