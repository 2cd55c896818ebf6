package orderapi

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"seckill/internal/crowd"
	"seckill/internal/jsonx"
	"seckill/internal/loop"
	"seckill/internal/page"
	"seckill/internal/rpc"
)

// EventType says what happened. The part before the dot says what an event's data is.
type EventType string

// The types of events.
const (
	EventOrderCreated          EventType = "order.created"
	EventOrderPaid             EventType = "order.paid"
	EventOrderExtended         EventType = "order.extended"
	EventOrderCancelled        EventType = "order.cancelled"
	EventOrderExpired          EventType = "order.expired"
	EventOrderPartlyRefunded   EventType = "order.partly_refunded"
	EventOrderRefunded         EventType = "order.refunded"
	EventOrderRefundUnmatched  EventType = "order.refund_unmatched"
	EventOrderUnitsReturned    EventType = "order.units_returned"
	EventPaymentRefundDue      EventType = "payment.refund_due"
	EventPaymentPartlyRefunded EventType = "payment.partly_refunded"
	EventPaymentRefunded       EventType = "payment.refunded"
	EventPaymentRefundRejected EventType = "payment.refund_rejected"
	EventSaleCreated           EventType = "sale.created"
	EventSaleChanged           EventType = "sale.changed"
	EventSaleDrawn             EventType = "sale.drawn"
	EventSaleDeleted           EventType = "sale.deleted"
	EventBuyerErased           EventType = "buyer.erased"
	EventBuyerBlocked          EventType = "buyer.blocked"
	EventBuyerUnblocked        EventType = "buyer.unblocked"
	EventPurchaseStopped       EventType = "purchase.stopped"
	EventRepairRequested       EventType = "repair.requested"
	EventStaffAdded            EventType = "staff.added"
	EventStaffRemoved          EventType = "staff.removed"
	EventWebhookSaved          EventType = "webhook.saved"
	EventWebhookRotated        EventType = "webhook.rotated"
	EventWebhookReplayed       EventType = "webhook.replayed"
	EventWebhookDeleted        EventType = "webhook.deleted"
	EventRetryRequested        EventType = "transaction.retry_requested"
	EventStopRequested         EventType = "transaction.stop_requested"
	EventSubscribeRequested    EventType = "topic.subscribe_requested"
	EventUnsubscribeRequested  EventType = "topic.unsubscribe_requested"
	EventTopicDeleteRequested  EventType = "topic.delete_requested"
)

// The types of what staff ask of DTM. They are written before DTM is called, so they do not say how it answered.
var (
	TransactionEvents = []EventType{EventRetryRequested, EventStopRequested}
	TopicEvents       = []EventType{EventSubscribeRequested, EventUnsubscribeRequested, EventTopicDeleteRequested}
)

// EventTypes lists every type.
var EventTypes = slices.Concat([]EventType{
	EventOrderCreated, EventOrderPaid, EventOrderExtended, EventOrderCancelled, EventOrderExpired, EventOrderPartlyRefunded, EventOrderRefunded,
	EventOrderRefundUnmatched, EventOrderUnitsReturned, EventPaymentRefundDue, EventPaymentPartlyRefunded, EventPaymentRefunded, EventPaymentRefundRejected,
	EventSaleCreated, EventSaleChanged, EventSaleDrawn, EventSaleDeleted,
	EventBuyerErased, EventBuyerBlocked, EventBuyerUnblocked, EventPurchaseStopped, EventRepairRequested, EventStaffAdded, EventStaffRemoved,
	EventWebhookSaved, EventWebhookRotated, EventWebhookReplayed, EventWebhookDeleted,
}, TransactionEvents, TopicEvents)

// The actors that are not members of staff.
const (
	ActorOperator = "operator"
	ActorPayment  = "payment"
	ActorBuyer    = "buyer"
	ActorSystem   = "system"
)

// MaxReasonBytes bounds the reason of a Cause.
const MaxReasonBytes = 500

// Cause is who asked for a change and, if they said, why. It goes into the change's event. No actor means ActorSystem.
type Cause struct {
	Actor  string `json:"actor,omitzero"`
	Reason string `json:"reason,omitzero"`
}

// Event is one change. Data is the order, payment or sale as the change left it.
type Event struct {
	ID     string         `json:"id"`
	Type   EventType      `json:"type"`
	At     time.Time      `json:"at"`
	Actor  string         `json:"actor"`
	Reason string         `json:"reason,omitzero"`
	Data   jsontext.Value `json:"data"`
}

// EventQuery filters events by the fields that are set. Without a cursor it starts at the oldest event that is kept.
type EventQuery struct {
	Sale string `json:"sale,omitzero"`
	// Order selects the events of one order and of its payments.
	Order string       `json:"order,omitzero"`
	Types []EventType  `json:"types,omitzero"`
	Page  page.Request `json:"page,omitzero"`
}

// SaleEvent is a change that the stock database has committed.
type SaleEvent struct {
	Sale    string    `json:"sale"`
	Version int64     `json:"version"`
	Type    EventType `json:"type"`
	Cause   Cause     `json:"cause,omitzero"`
	// Data is the sale as the API shows it.
	Data jsontext.Value `json:"data"`
}

// Action is what a member of staff has done outside the order database, to something other than a sale.
type Action struct {
	Type  EventType         `json:"type"`
	Sale  string            `json:"sale,omitzero"`
	Cause Cause             `json:"cause,omitzero"`
	Data  map[string]string `json:"data"`
}

// The calls about events.
const (
	// ListEvents pages through events, oldest first. Next is never nil: at the end, it is where to go on later.
	// A cursor from before the retention gets the code cursor_expired.
	ListEvents rpc.Endpoint[EventQuery, page.List[Event]] = "/rpc/events/list"
	// RecordSaleEvent adds an event, once for each sale, version and type.
	RecordSaleEvent rpc.Endpoint[SaleEvent, rpc.None] = "/rpc/events/record-sale"
	// RecordAction adds an event each time that it is called.
	RecordAction rpc.Endpoint[Action, rpc.None] = "/rpc/events/record-action"
)

// pollInterval is how often a waiting reader asks again. It holds no connection in between.
const pollInterval = 100 * time.Millisecond

// ReadEvents is ListEvents with a wait for the first event. It returns the page's JSON, because
// to decode a thousand events and encode them again would slow a reader by a quarter.
func ReadEvents(ctx context.Context, service rpc.Client, query EventQuery, wait time.Duration) ([]byte, error) {
	var text bytes.Buffer
	for end := time.Now().Add(wait); ; text.Reset() {
		err := ListEvents.CallForText(crowd.Mark(ctx), service, query, &text)
		if err != nil || !page.IsEmpty(text.Bytes()) || !time.Now().Before(end) || loop.Sleep(ctx, min(pollInterval, time.Until(end))) != nil {
			return text.Bytes(), err
		}
		var empty page.List[Event]
		if err := jsonx.Unmarshal(text.Bytes(), &empty); err != nil {
			return nil, err
		}
		query.Page.Cursor = *empty.Next
	}
}
