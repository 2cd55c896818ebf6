package shopapi

import (
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
)

// RecordDTMAction is how the console and `seckill tx`, which call DTM themselves, get their actions into the event log.
var RecordDTMAction = route[WithBody[DTMAction], None]("recordDTMAction", "POST /v1/admin/dtm-actions", Admin,
	"Add an event for what the caller is about to ask of DTM; this does not ask it")

// DTMAction is a request to DTM about a transaction or a topic. It has no actor: that is whoever's token is sent.
type DTMAction struct {
	Type       orderapi.EventType `json:"type" doc:"One of the types that start with transaction or topic."`
	GID        string             `json:"gid,omitzero" maxLength:"512" doc:"The transaction. A retry without one is of all transactions."`
	Sale       string             `json:"sale_id,omitzero" maxLength:"64" doc:"A sale that has purchases in the transaction."`
	Topic      string             `json:"topic,omitzero" maxLength:"512"`
	Subscriber string             `json:"subscriber,omitzero" maxLength:"2048" doc:"The subscriber's URL. Its user, password and query are not stored."`
}

// Resolve keeps the route from adding the events of orders, payments and sales, on which other systems act.
func (a *DTMAction) Resolve(huma.Context) []error {
	ofTopic := slices.Contains(orderapi.TopicEvents, a.Type)
	switch {
	case !ofTopic && !slices.Contains(orderapi.TransactionEvents, a.Type):
		return faults(problem.Field("type", "must be one of %v", slices.Concat(orderapi.TransactionEvents, orderapi.TopicEvents)))
	case ofTopic && a.Topic == "":
		return faults(problem.Field("topic", "is required for %s", a.Type))
	case a.Type == orderapi.EventStopRequested && a.GID == "":
		return faults(problem.Field("gid", "is required for %s", a.Type))
	}
	return nil
}
