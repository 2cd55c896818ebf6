package console

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"seckill/internal/problem"
	"seckill/orchestrator/dtmapi"
)

const maxTopicBytes = 128

type topicsPage struct {
	Topics []dtmapi.Topic
	Values url.Values
}

func (s *Service) topics(w http.ResponseWriter, r *http.Request) error {
	return s.showTopics(w, r, nil)
}

func (s *Service) showTopics(w http.ResponseWriter, r *http.Request, met error) error {
	topics, err := s.dtm.Topics(r.Context())
	if err != nil {
		return cmp.Or(met, err)
	}
	return s.render(w, r, view{Template: "topics", Title: "Topics", Section: "topics", Problem: met, Data: topicsPage{topics, r.PostForm}})
}

func (s *Service) changeTopic(w http.ResponseWriter, r *http.Request) (err error) {
	action := r.PostFormValue("action")
	switch action {
	case "subscribe":
		err = s.subscribe(r.Context(), form{values: r.PostForm})
	case "unsubscribe":
		err = s.dtm.Unsubscribe(r.Context(), r.PostFormValue("topic"), r.PostFormValue("url"))
	case "delete":
		err = s.dtm.DeleteTopic(r.Context(), r.PostFormValue("topic"))
	default:
		err = problem.New(problem.Invalid, "action: must be subscribe, unsubscribe or delete")
	}
	if err != nil {
		return s.showTopics(w, r, err)
	}
	return redirect(w, r, "/topics?done="+action)
}

func (s *Service) subscribe(ctx context.Context, form form) error {
	topic, address := form.text("topic"), form.text("url")
	if topic == "" || len(topic) > maxTopicBytes || strings.Contains(topic, "/") { // DTM could not delete it
		form.fail("topic", "must be 1 to 128 bytes, with no slash")
	}
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || !slices.Contains([]string{"http", "https"}, parsed.Scheme) {
		form.fail("url", "must start with http:// or https://")
	}
	if form.err != nil {
		return form.err
	}
	return s.dtm.Subscribe(ctx, topic, dtmapi.Subscriber{URL: address, Remark: form.text("remark")})
}
