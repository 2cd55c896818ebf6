package inspect

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"seckill/internal/problem"
	"seckill/internal/redact"
	"seckill/orchestrator/dtmapi"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

// recordTimeout leaves a page enough time to call DTM after the event log has failed to answer.
const recordTimeout = 4 * time.Second

// Controls makes every change that an operator can make in DTM. Each goes into the event log
// before DTM is called, so that neither a crash nor a lost reply leaves a change without its event.
type Controls struct {
	DTM dtmapi.Client
	// Shop has the operator's token and reason.
	Shop shopapi.Client
	// Unrecorded is called if an outage keeps an action out of the log. The action goes ahead only if it returns nil.
	Unrecorded func(action shopapi.DTMAction, outage error) error
}

// Retry makes an unfinished transaction due at once.
func (c Controls) Retry(ctx context.Context, report Report) error {
	if err := c.recordForSales(ctx, orderapi.EventRetryRequested, report); err != nil {
		return err
	}
	return c.DTM.RetryNow(ctx, report.GID)
}

// RetryAll makes every unfinished transaction due at once, and returns their number.
func (c Controls) RetryAll(ctx context.Context) (int, error) {
	if err := c.record(ctx, shopapi.DTMAction{Type: orderapi.EventRetryRequested}); err != nil {
		return 0, err
	}
	return c.DTM.RetryAll(ctx)
}

// Stop force-stops an unfinished transaction.
func (c Controls) Stop(ctx context.Context, report Report) error {
	if err := c.recordForSales(ctx, orderapi.EventStopRequested, report); err != nil {
		return err
	}
	return c.DTM.ForceStop(ctx, report.GID)
}

// Subscribe adds a subscriber to a topic.
func (c Controls) Subscribe(ctx context.Context, topic string, subscriber dtmapi.Subscriber) error {
	if err := c.record(ctx, topicAction(orderapi.EventSubscribeRequested, topic, subscriber.URL)); err != nil {
		return err
	}
	return c.DTM.Subscribe(ctx, topic, subscriber)
}

// Unsubscribe removes a subscriber from a topic.
func (c Controls) Unsubscribe(ctx context.Context, topic, url string) error {
	if err := c.record(ctx, topicAction(orderapi.EventUnsubscribeRequested, topic, url)); err != nil {
		return err
	}
	return c.DTM.Unsubscribe(ctx, topic, url)
}

// DeleteTopic removes a topic and its subscribers.
func (c Controls) DeleteTopic(ctx context.Context, topic string) error {
	if err := c.record(ctx, topicAction(orderapi.EventTopicDeleteRequested, topic, "")); err != nil {
		return err
	}
	return c.DTM.DeleteTopic(ctx, topic)
}

// topicAction shortens the URL, because DTM takes a longer one than the event log does.
func topicAction(kind orderapi.EventType, topic, url string) shopapi.DTMAction {
	return shopapi.DTMAction{Type: kind, Topic: topic, Subscriber: fmt.Sprintf("%.500s", redact.URL(url))}
}

// recordForSales adds an event for each sale with purchases in the transaction, so that it shows in each one's history.
func (c Controls) recordForSales(ctx context.Context, kind orderapi.EventType, report Report) error {
	var actions []shopapi.DTMAction
	for _, sale := range report.Sales() {
		actions = append(actions, shopapi.DTMAction{Type: kind, GID: report.GID, Sale: sale})
	}
	if len(actions) == 0 {
		return c.record(ctx, shopapi.DTMAction{Type: kind, GID: report.GID})
	}
	return c.record(ctx, actions...)
}

func (c Controls) record(ctx context.Context, actions ...shopapi.DTMAction) error {
	ctx, cancel := context.WithTimeout(ctx, recordTimeout)
	defer cancel()
	for _, action := range actions {
		_, err := shopapi.RecordDTMAction.Call(ctx, c.Shop, shopapi.WithBody[shopapi.DTMAction]{Body: action})
		if refusal, ok := errors.AsType[*problem.Error](err); ok && refusal.Status < http.StatusInternalServerError {
			return err
		}
		if err != nil {
			return c.Unrecorded(action, err)
		}
	}
	return nil
}
