package dtmapi

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"seckill/internal/jsonx"
)

// Topic is a name to which a two-phase message can be sent, for DTM to pass to each subscriber.
type Topic struct {
	Name        string
	Subscribers []Subscriber
}

// Subscriber is a URL that gets a topic's messages.
type Subscriber struct {
	URL    string `json:"url"`
	Remark string `json:"remark"`
}

// Topics lists the topics by name.
func (c Client) Topics(ctx context.Context) ([]Topic, error) {
	var reply struct {
		Rows []struct {
			Name        string `json:"k"`
			Subscribers string `json:"v"`
		} `json:"kv"`
	}
	if err := c.get(ctx, "queryKV", url.Values{"cat": {"topics"}}, &reply); err != nil {
		return nil, err
	}
	topics := make([]Topic, len(reply.Rows))
	for i, row := range reply.Rows {
		topics[i].Name = row.Name
		if err := jsonx.Unmarshal([]byte(row.Subscribers), &topics[i].Subscribers); err != nil {
			return nil, fmt.Errorf("DTM's topic %q: %w", row.Name, err)
		}
	}
	slices.SortFunc(topics, func(a, b Topic) int { return strings.Compare(a.Name, b.Name) })
	return topics, nil
}

// Subscribe adds a subscriber to a topic, which it creates if need be.
func (c Client) Subscribe(ctx context.Context, topic string, subscriber Subscriber) error {
	return c.get(ctx, "subscribe", url.Values{"topic": {topic}, "url": {subscriber.URL}, "remark": {subscriber.Remark}}, &struct{}{})
}

// Unsubscribe takes a subscriber off a topic.
func (c Client) Unsubscribe(ctx context.Context, topic, subscriberURL string) error {
	return c.get(ctx, "unsubscribe", url.Values{"topic": {topic}, "url": {subscriberURL}}, &struct{}{})
}

// DeleteTopic deletes a topic with its subscribers.
func (c Client) DeleteTopic(ctx context.Context, topic string) error {
	// A server would take a name of dots for a step in the path, and DTM's router a plus for a space.
	name := strings.NewReplacer(".", "%2E", "+", "%2B").Replace(url.PathEscape(topic))
	return c.call(ctx, http.MethodDelete, "topic", "/"+name, nil, &struct{}{})
}
