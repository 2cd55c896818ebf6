package console

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"seckill/internal/problem"
	"seckill/internal/redact"
	"seckill/orchestrator/dtmapi"
)

const maxTopicBytes = 128

var errTopicGone = problem.New(problem.NotFound, "someone else has already removed it")

// topicRow is a topic as its page may show it.
type topicRow struct {
	Name        string
	Subscribers []subscriberRow
}

// subscriberRow has a URL without its credentials, and a fingerprint by which the page can name the whole URL.
type subscriberRow struct{ URL, Remark, Fingerprint string }

func (v *visit) fingerprint(address string) string {
	return v.service.config.OperatorToken.Sign("subscriber " + address)
}

func (v *visit) topics() error {
	topics, err := v.dtm.Topics(v.ctx)
	if err != nil {
		return err
	}
	rows := make([]topicRow, len(topics))
	for i, topic := range topics {
		rows[i].Name = topic.Name
		for _, subscriber := range topic.Subscribers {
			rows[i].Subscribers = append(rows[i].Subscribers, subscriberRow{redact.URL(subscriber.URL), subscriber.Remark, v.fingerprint(subscriber.URL)})
		}
	}
	return v.render(view{Template: "topics", Title: "Topics", Section: "topics", Data: rows})
}

// findTopic returns errTopicGone for an unknown name. DTM itself answers 500 to every mistake about a topic.
func (v *visit) findTopic(name string) (dtmapi.Topic, error) {
	topics, err := v.dtm.Topics(v.ctx)
	if i := slices.IndexFunc(topics, func(topic dtmapi.Topic) bool { return topic.Name == name }); i >= 0 {
		return topics[i], nil
	}
	return dtmapi.Topic{}, cmp.Or[error](err, errTopicGone)
}

func (v *visit) subscribe() error {
	f := &form{Title: "Subscribe to a topic", Button: "Subscribe", Back: "/topics", Section: "topics", Fields: []field{
		{Name: "topic", Label: "Topic", Required: true, Initial: v.FormValue("topic"), Hint: "A new name makes a new topic."},
		{Name: "remark", Label: "Remark"},
		{Name: "url", Label: "Subscriber's URL", Required: true, Wide: true, Hint: "Its password and its query are never shown again."},
		reasonField,
	}}
	return v.ask(f, func() error {
		name, address := f.text("topic"), f.secretURL("url")
		if len(name) > maxTopicBytes || strings.Contains(name, "/") { // an unmodified DTM could not delete it
			f.check("topic", errors.New("must be at most 128 bytes, with no slash"))
		}
		topic, err := v.findTopic(name)
		if isOutage(err) {
			return err
		}
		if slices.ContainsFunc(topic.Subscribers, func(s dtmapi.Subscriber) bool { return s.URL == address }) {
			f.check("url", errors.New("is already subscribed to this topic"))
		}
		if f.hasMistakes() {
			return errMistakes
		}
		if err := v.controls().Subscribe(v.ctx, name, dtmapi.Subscriber{URL: address, Remark: f.text("remark")}); err != nil {
			return err
		}
		return v.redirect(f.Back, "subscribe")
	})
}

func (v *visit) unsubscribe() error {
	topic, err := v.findTopic(v.FormValue("topic"))
	if err != nil {
		return err
	}
	i := slices.IndexFunc(topic.Subscribers, func(s dtmapi.Subscriber) bool { return v.fingerprint(s.URL) == v.FormValue("subscriber") })
	if i < 0 {
		return errTopicGone
	}
	address := topic.Subscribers[i].URL
	return v.confirm(&form{
		Title: "Unsubscribe from " + topic.Name + "?", Intro: []string{redact.URL(address) + " gets no further messages of this topic."},
		Fields: []field{reasonField}, Button: "Unsubscribe", Dangerous: true, Back: "/topics", Section: "topics",
	}, "unsubscribe", func() error { return v.controls().Unsubscribe(v.ctx, topic.Name, address) })
}

func (v *visit) deleteTopic() error {
	topic, err := v.findTopic(v.FormValue("topic"))
	if err != nil {
		return err
	}
	return v.confirm(&form{
		Title: "Delete the topic " + topic.Name + "?", Intro: []string{"Its subscribers go with it, and DTM refuses further messages to it."},
		Fields: []field{reasonField}, Button: "Delete topic", Dangerous: true, Back: "/topics", Section: "topics",
	}, "topic-gone", func() error { return v.controls().DeleteTopic(v.ctx, topic.Name) })
}
