package chaos

import (
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"seckill/internal/jsonx"
	"seckill/internal/loop"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

// One delivery in this many is handled and then answered with 500, so that it comes again.
const lostAnswersOneIn = 1000

// receiver is a webhook's endpoint. As the docs advise, it checks each signature and passes over an id that it has had.
type receiver struct {
	listener
	verifier atomic.Pointer[standardwebhooks.Webhook]
	down     atomic.Bool
	seen     sync.Map
}

func (r *run) subscribe(ctx context.Context) error {
	terms := shopapi.NewWebhook{URL: r.serve(&r.receiver)}
	if r.receiver.withoutCreated = r.LeanWebhook; r.LeanWebhook {
		terms.Types = slices.DeleteFunc(slices.Clone(orderapi.EventTypes), func(t orderapi.EventType) bool { return t == orderapi.EventOrderCreated })
	}
	webhook, err := shopapi.PutWebhook.Call(ctx, r.Operator, shopapi.WebhookRequest{Name: "warehouse", Body: terms})
	if err != nil {
		return err
	}
	verifier, err := standardwebhooks.NewWebhook(webhook.Secret)
	r.receiver.verifier.Store(verifier)
	return err
}

func (rc *receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var event shopapi.Event
	body, err := io.ReadAll(r.Body)
	verifier := rc.verifier.Load()
	if rc.down.Load() || err != nil || verifier == nil || verifier.Verify(body, r.Header) != nil || jsonx.Unmarshal(body, &event) != nil {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	// A repeat must not be answered before the first delivery has been heard, or the order's next event could overtake that.
	first, _ := rc.seen.LoadOrStore(r.Header.Get("webhook-id"), new(sync.Once))
	first.(*sync.Once).Do(func() { rc.hear(event) })
	if rand.IntN(lostAnswersOneIn) == 0 {
		w.WriteHeader(http.StatusInternalServerError)
	}
}

func takeReceiverDown(ctx context.Context, r *run, f fault) error {
	r.receiver.down.Store(true)
	defer r.receiver.down.Store(false)
	return loop.Sleep(ctx, f.lasts)
}
