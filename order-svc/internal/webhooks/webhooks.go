// Package webhooks delivers the event log to endpoints, signed as Standard Webhooks specifies. Each webhook
// is a reader of the log with a place and a goroutine of its own, so a dead endpoint delays nothing else.
package webhooks

import (
	"context"
	"embed"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"seckill/internal/problem"
	"seckill/internal/redact"
	"seckill/internal/rpc"
	"seckill/internal/sqldb"
	"seckill/order-svc/internal/events"
	"seckill/order-svc/orderapi"
)

// behindAfter is the lag at which a webhook that has no failures is shown as behind.
const behindAfter = 10 * time.Second

//go:embed migrations
var migrations embed.FS

var errNoWebhook = problem.New(problem.NotFound, "no webhook has this name")

// Renderer gives stored events their data. It leaves the data of an event nil if it has none to give.
type Renderer func(context.Context, []events.Stored) ([]orderapi.Event, error)

// Webhooks answers orderapi's calls about webhooks, and makes the deliveries.
type Webhooks struct {
	db     *gorm.DB
	log    *events.Log
	render Renderer
	wake   chan struct{}
}

// Open migrates db.
func Open(ctx context.Context, db *gorm.DB, log *events.Log, render Renderer) (*Webhooks, error) {
	return &Webhooks{db: db, log: log, render: render, wake: make(chan struct{}, 1)}, sqldb.Migrate(ctx, db, migrations, "webhook_migrations")
}

// Serve adds the calls about webhooks to mux.
func (w *Webhooks) Serve(mux *http.ServeMux) {
	orderapi.PutWebhook.Serve(mux, w.put)
	orderapi.GetWebhook.Serve(mux, w.get)
	orderapi.ListWebhooks.Serve(mux, w.list)
	orderapi.DeleteWebhook.Serve(mux, w.delete)
	orderapi.RotateWebhook.Serve(mux, w.rotate)
	orderapi.ReplayWebhook.Serve(mux, w.replay)
}

// webhook is a row of the webhooks table.
type webhook struct {
	Name              string `gorm:"primaryKey"`
	URL               string
	Types             []orderapi.EventType `gorm:"serializer:json"`
	Secret, OldSecret string
	OldSecretUntil    *time.Time
	CreatedAt         time.Time
	Lease             string
	LeaseUntil        *time.Time
	Progress          progress `gorm:"serializer:json"`
	LastError         string
	LastDeliveredAt   *time.Time
	MissedBefore      *time.Time
}

// A warehouse has no use for the shop's staff, webhooks, repairs and DTM, so those events are sent only when they are named.
var defaultTypes = slices.DeleteFunc(slices.Clone(orderapi.EventTypes), func(kind orderapi.EventType) bool {
	about, _, _ := strings.Cut(string(kind), ".")
	return slices.Contains([]string{"staff", "webhook", "repair", "transaction", "topic"}, about)
})

func (h webhook) filter() events.Filter {
	if len(h.Types) == 0 {
		return events.Filter{Types: defaultTypes}
	}
	return events.Filter{Types: h.Types}
}

func find(db *gorm.DB, name string) (hook webhook, err error) {
	if err = db.Take(&hook, "name = ?", name).Error; errors.Is(err, gorm.ErrRecordNotFound) {
		err = errNoWebhook
	}
	return hook, err
}

func (w *Webhooks) get(ctx context.Context, name string) (orderapi.Webhook, error) {
	hook, err := find(w.db.WithContext(ctx), name)
	if err != nil {
		return orderapi.Webhook{}, err
	}
	return w.withLag(ctx, hook)
}

func (w *Webhooks) list(ctx context.Context, _ rpc.None) ([]orderapi.Webhook, error) {
	var hooks []webhook
	err := w.db.WithContext(ctx).Order("name").Find(&hooks).Error
	shown := make([]orderapi.Webhook, len(hooks))
	for i := 0; i < len(hooks) && err == nil; i++ {
		shown[i], err = w.withLag(ctx, hooks[i])
	}
	return shown, err
}

func (h webhook) shown() orderapi.Webhook {
	shown := orderapi.Webhook{
		Name: h.Name, URL: redact.URLs(h.URL), Types: h.Types, Status: orderapi.WebhookOK, CreatedAt: h.CreatedAt,
		LastDeliveredAt: h.LastDeliveredAt, MissedBefore: h.MissedBefore,
	}
	for _, held := range h.Progress.Held {
		if held.Failures > 0 {
			shown.Status, shown.LastError = orderapi.WebhookFailing, h.LastError
			shown.Retrying++
		}
	}
	return shown
}

// withLag works the lag out from the log, so it is right even when no process is delivering.
func (w *Webhooks) withLag(ctx context.Context, hook webhook) (orderapi.Webhook, error) {
	shown := hook.shown()
	head, err := w.log.Head(ctx)
	if err != nil {
		return shown, err
	}
	var lag time.Duration
	if held := hook.Progress.Held; len(held) > 0 {
		lag = head.Now.Sub(held[0].At)
	} else if unread, _, _, err := w.readOn(ctx, hook, head, 1); err != nil {
		return shown, err
	} else if len(unread) > 0 {
		lag = head.Now.Sub(unread[0].At)
	}
	if shown.LagSeconds = int64(lag.Seconds()); lag > behindAfter && shown.Status == orderapi.WebhookOK {
		shown.Status = orderapi.WebhookBehind
	}
	return shown, nil
}

// readOn reads a webhook's next events. If those have been purged, it reads the oldest that are kept.
func (w *Webhooks) readOn(ctx context.Context, hook webhook, head events.Head, limit int) (_ []events.Stored, next events.Place, missed bool, err error) {
	from := hook.Progress.Next
	if missed = from.Position <= head.PurgedTo; missed {
		from = head.Start()
	}
	unread, next, err := w.log.Read(ctx, from, head, hook.filter(), limit)
	return unread, next, missed, err
}
