package ordersvc_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/order-svc/orderapi"
)

// work starts the service's background work. It returns a function that stops it.
func (s service) work() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(s.t, s.opened.Run(ctx)) })
	stop = func() { cancel(); running.Wait() }
	s.t.Cleanup(stop)
	return stop
}

func (s service) eventually(check func(*assert.CollectT)) {
	s.t.Helper()
	require.EventuallyWithT(s.t, check, time.Minute, 50*time.Millisecond)
}

// receiver is a webhook's endpoint. It keeps the requests that it has accepted.
type receiver struct {
	service
	name, url, secret string
	mutex             sync.Mutex
	accepted          []delivery
}

type delivery struct {
	orderapi.Event
	header http.Header
	body   []byte
}

func (d delivery) isSignedWith(secret string) bool {
	verifier, err := standardwebhooks.NewWebhook(secret)
	return err == nil && verifier.Verify(d.body, d.header) == nil
}

func accept(*http.Request, orderapi.Event) int { return http.StatusNoContent }

func (s service) subscribe(name string, answer func(*http.Request, orderapi.Event) int, types ...orderapi.EventType) *receiver {
	r := &receiver{service: s, name: name}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		got := delivery{header: request.Header}
		var err error
		if got.body, err = io.ReadAll(request.Body); err != nil || !assert.NoError(s.t, jsonx.Unmarshal(got.body, &got.Event)) {
			return
		}
		status := answer(request, got.Event)
		if status < 300 {
			r.mutex.Lock()
			r.accepted = append(r.accepted, got)
			r.mutex.Unlock()
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
	}))
	s.t.Cleanup(server.Close)
	r.url = strings.Replace(server.URL, "://", "://shop:hunter2@", 1) + "/hook?key=hunter2"
	saved := must(s, orderapi.PutWebhook, orderapi.WebhookTerms{Name: name, URL: r.url, Types: types})
	require.Equal(s.t, strings.Replace(server.URL, "://", "://xxxxx@", 1)+"/xxxxx", saved.Webhook.WithoutPath().URL)
	require.True(s.t, saved.New)
	r.secret = saved.Webhook.Secret
	return r
}

func (r *receiver) deliveries() []delivery {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.accepted)
}

// await waits until the webhook has had count different events accepted, and returns each one's first delivery.
func (r *receiver) await(count int) (first []orderapi.Event) {
	r.t.Helper()
	r.eventually(func(c *assert.CollectT) {
		seen := map[string]bool{}
		first = nil
		for _, got := range r.deliveries() {
			if !seen[got.ID] {
				seen[got.ID], first = true, append(first, got.Event)
			}
		}
		assert.Len(c, seen, count)
	})
	return first
}

func (r *receiver) awaitStatus(status orderapi.WebhookStatus) (shown orderapi.Webhook) {
	r.t.Helper()
	r.eventually(func(c *assert.CollectT) {
		shown = must(r.service, orderapi.GetWebhook, r.name)
		assert.Equal(c, status, shown.Status)
	})
	return shown
}

func TestWebhookGetsEveryEventSignedAndInOrderThroughFailuresAndAHandover(t *testing.T) {
	s := start(t)
	other := startOn(t, s.dsn)
	var requests atomic.Int64
	flaky := s.subscribe("flaky", func(r *http.Request, _ orderapi.Event) int {
		_, password, _ := r.BasicAuth()
		assert.Equal(t, "hunter2", password)
		if n := requests.Add(1); n < 300 && n%5 == 0 {
			return http.StatusInternalServerError
		}
		return http.StatusOK
	})
	const orders = 100
	stop := s.work()
	s.unpaid(orders)
	together(orders, func(n int) {
		must(s, orderapi.Pay, report(n, id(n)))
		must(other, orderapi.Refund, orderapi.Refunding{ID: id(n)})
	})
	s.eventually(func(c *assert.CollectT) { assert.NotEmpty(c, flaky.deliveries()) })
	other.work()
	stop()

	stories := storiesOf(t, flaky.await(3*orders))
	for n := range orders {
		require.Equal(t, "order.created order.paid order.refunded", stories[id(n)])
	}
	for _, got := range flaky.deliveries() {
		require.True(t, got.isSignedWith(flaky.secret))
		require.Equal(t, got.ID, got.header.Get("webhook-id"))
	}
	require.NotNil(t, flaky.awaitStatus(orderapi.WebhookOK).LastDeliveredAt)
}

func TestEndpointInTroubleDelaysNoOtherAndSaysWhy(t *testing.T) {
	s := start(t)
	var mended atomic.Bool
	hung := s.subscribe("hung", func(r *http.Request, _ orderapi.Event) int { <-r.Context().Done(); return http.StatusBadGateway })
	moved := s.subscribe("moved", func(r *http.Request, _ orderapi.Event) int {
		assert.Equal(t, "/hook", r.URL.Path, "no redirect is followed")
		return http.StatusTemporaryRedirect
	})
	choosy := s.subscribe("choosy", func(_ *http.Request, event orderapi.Event) int {
		if event.Type == orderapi.EventOrderCreated && strings.Contains(string(event.Data), id(0)) && !mended.Load() {
			return http.StatusBadRequest
		}
		return http.StatusOK
	})
	paid := s.subscribe("paid", accept, orderapi.EventOrderPaid)
	s.work()
	const orders = 1200
	s.unpaid(orders)
	must(s, orderapi.Pay, report(0, "a"))
	must(s, orderapi.Pay, report(orders-1, "b"))

	require.Equal(t, map[string]string{id(0): "order.paid", id(orders - 1): "order.paid"}, storiesOf(t, paid.await(2)))
	require.NotContains(t, storiesOf(t, choosy.await(orders)), id(0), "an order's later events wait for its earlier ones")
	require.Equal(t, 1, choosy.awaitStatus(orderapi.WebhookFailing).Retrying)
	require.Contains(t, moved.awaitStatus(orderapi.WebhookFailing).LastError, "307")
	require.Empty(t, hung.deliveries())
	s.eventually(func(c *assert.CollectT) { assert.Positive(c, must(s, orderapi.GetWebhook, "hung").LagSeconds) })
	shown := jsonx.Marshal([]any{must(s, orderapi.ListWebhooks, rpc.None{}), s.feed(orderapi.EventQuery{Types: []orderapi.EventType{orderapi.EventWebhookSaved}})})
	require.NotRegexp(t, "hunter2|whsec_", string(shown))

	mended.Store(true)
	require.False(t, must(s, orderapi.PutWebhook, orderapi.WebhookTerms{Name: "choosy", URL: choosy.url + "&mended"}).New)
	require.Equal(t, "order.created order.paid", storiesOf(t, choosy.await(orders+2))[id(0)])
}

func TestReplayRepeatsFromATimeUnderBothSecretsOfARotation(t *testing.T) {
	s := start(t)
	s.unpaid(3)
	r := s.subscribe("warehouse", accept)
	s.work()
	must(s, orderapi.Pay, report(0, "a"))
	r.await(1) // a new webhook gets nothing from before its creation
	time.Sleep(2 * time.Millisecond)
	from := *must(s, orderapi.Pay, report(1, "b")).PaidAt
	first := r.await(2)

	rotated := must(s, orderapi.RotateWebhook, orderapi.WebhookChange{Name: r.name})
	must(s, orderapi.ReplayWebhook, orderapi.Replay{Name: r.name, From: from})
	s.eventually(func(c *assert.CollectT) { assert.Len(c, r.deliveries(), 3) })
	again := r.deliveries()[2]
	require.Equal(t, first[1], again.Event)
	require.True(t, again.isSignedWith(r.secret) && again.isSignedWith(rotated.Secret))

	s.exec("UPDATE webhooks SET old_secret_until = NOW() - INTERVAL 1 MINUTE")
	must(s, orderapi.Pay, report(2, "c"))
	r.await(3)
	last := r.deliveries()[3]
	require.True(t, !last.isSignedWith(r.secret) && last.isSignedWith(rotated.Secret))

	must(s, orderapi.DeleteWebhook, orderapi.WebhookChange{Name: r.name})
	refused(s, orderapi.GetWebhook, r.name, problem.NotFound, "")
}

func TestWebhookThatFellBehindTheRetentionSaysSoAndGoesOn(t *testing.T) {
	s := start(t)
	r := s.subscribe("late", accept)
	s.unpaid(1)
	s.purgeEvents()
	must(s, orderapi.Pay, report(0, "a"))
	s.work()
	require.Equal(t, orderapi.EventOrderPaid, r.await(1)[0].Type)
	s.eventually(func(c *assert.CollectT) { assert.NotNil(c, must(s, orderapi.GetWebhook, r.name).MissedBefore) })
}

func TestWebhooksTermsAreChecked(t *testing.T) {
	s := start(t)
	const url = "http://shop.invalid/hook" // nothing is delivered: this service does no background work
	for _, bad := range []string{"", "ftp://shop.invalid", "http://", "http://a:b c@shop.invalid", "http://shop.invalid/?key=a b", url + strings.Repeat("x", 2048)} {
		refused(s, orderapi.PutWebhook, orderapi.WebhookTerms{Name: "a", URL: bad}, problem.Invalid, "url")
	}
	refused(s, orderapi.PutWebhook, orderapi.WebhookTerms{Name: "..", URL: url}, problem.Invalid, "name")
	refused(s, orderapi.PutWebhook, orderapi.WebhookTerms{Name: "a", URL: url, Types: []orderapi.EventType{"order.payed"}}, problem.Invalid, "order.payed")
	for n := range orderapi.MaxWebhooks {
		must(s, orderapi.PutWebhook, orderapi.WebhookTerms{Name: id(n), URL: url})
	}
	refused(s, orderapi.PutWebhook, orderapi.WebhookTerms{Name: "a", URL: url}, problem.Conflict, "32")
	require.Empty(t, must(s, orderapi.PutWebhook, orderapi.WebhookTerms{Name: id(0), URL: url}).Webhook.Secret)
}
