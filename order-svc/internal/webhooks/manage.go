package webhooks

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"seckill/internal/problem"
	"seckill/internal/redact"
	"seckill/internal/sqldb"
	"seckill/order-svc/internal/events"
	"seckill/order-svc/orderapi"
)

const (
	maxURLBytes   = 2048
	secretBytes   = 32
	oldSecretLife = 24 * time.Hour
)

var (
	validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)
	forUpdate = clause.Locking{Strength: clause.LockingStrengthUpdate}
)

func check(terms orderapi.WebhookTerms) error {
	if !validName.MatchString(terms.Name) {
		return problem.Field("name", "must be 1 to 64 letters, digits and _ . -, and start with a letter or digit")
	}
	// With a space or a quote in it, a URL could not be told from the text around it, and its password could not be hidden.
	address, err := url.Parse(terms.URL)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" ||
		len(terms.URL) > maxURLBytes || !redact.IsWholeInText(terms.URL) {
		return problem.Field("url", "must be an http or https URL of at most %d bytes, with spaces, quotes and angle brackets percent-encoded", maxURLBytes)
	}
	for _, kind := range terms.Types {
		if !slices.Contains(orderapi.EventTypes, kind) {
			return problem.Field("types", "there is no type %.64q", kind)
		}
	}
	return nil
}

func newSecret() string {
	key := make([]byte, secretBytes)
	_, _ = rand.Read(key) // it never fails
	return "whsec_" + base64.StdEncoding.EncodeToString(key)
}

func (w *Webhooks) put(ctx context.Context, terms orderapi.WebhookTerms) (saved orderapi.SavedWebhook, _ error) {
	if err := check(terms); err != nil {
		return saved, err
	}
	head, err := w.log.Head(ctx)
	if err != nil {
		return saved, err
	}
	types := append([]orderapi.EventType{}, slices.Compact(slices.Sorted(slices.Values(terms.Types)))...)
	fresh := webhook{
		Name: terms.Name, URL: terms.URL, Types: types, Secret: newSecret(),
		CreatedAt: head.Now.Truncate(time.Millisecond), Progress: progress{Next: head.End()},
	}
	if err := w.create(ctx, fresh, terms.Cause); !sqldb.IsDuplicate(err) {
		saved = orderapi.SavedWebhook{Webhook: fresh.shown(), New: true}
		saved.Webhook.Secret = fresh.Secret
		return saved, err
	}
	saved.Webhook, err = w.edit(ctx, terms.Name, orderapi.EventWebhookSaved, terms.Cause, func(hook *webhook) bool {
		differs := hook.URL != terms.URL || !slices.Equal(hook.Types, types)
		hook.URL, hook.Types = terms.URL, types
		hook.revokeLease()
		return differs
	})
	return saved, err
}

func (w *Webhooks) create(ctx context.Context, hook webhook, cause orderapi.Cause) error {
	defer w.wakeUp()
	return sqldb.Transact(ctx, w.db, func(tx *gorm.DB) error {
		if err := tx.Create(&hook).Error; err != nil {
			return err
		}
		var names []string // locked, so that the count includes webhooks that are being created at the same time
		if err := tx.Model(&webhook{}).Clauses(forUpdate).Pluck("name", &names).Error; err != nil {
			return err
		}
		if len(names) > orderapi.MaxWebhooks {
			return problem.New(problem.Conflict, "there are %d webhooks, which is the most that there can be", orderapi.MaxWebhooks)
		}
		return events.Record(tx, orderapi.EventWebhookSaved, cause, hook.shown().WithoutPath())
	})
}

// revokeLease makes the deliveries start afresh from the row, at once and with no backoff.
func (h *webhook) revokeLease() { h.Lease, h.LeaseUntil = "", nil }

// edit saves what alter does to a webhook, with its event, unless alter returns false.
func (w *Webhooks) edit(ctx context.Context, name string, kind orderapi.EventType, cause orderapi.Cause, alter func(*webhook) bool) (orderapi.Webhook, error) {
	defer w.wakeUp()
	var hook webhook
	err := sqldb.Transact(ctx, w.db, func(tx *gorm.DB) (err error) {
		if hook, err = find(tx.Clauses(forUpdate), name); err != nil || !alter(&hook) {
			return err
		}
		if kind == orderapi.EventWebhookDeleted {
			err = tx.Delete(&hook).Error
		} else {
			err = tx.Select("*").Updates(&hook).Error
		}
		if err != nil {
			return err
		}
		return events.Record(tx, kind, cause, hook.shown().WithoutPath())
	})
	if err != nil {
		return orderapi.Webhook{}, err
	}
	return w.withLag(ctx, hook)
}

func (w *Webhooks) delete(ctx context.Context, change orderapi.WebhookChange) (orderapi.Webhook, error) {
	return w.edit(ctx, change.Name, orderapi.EventWebhookDeleted, change.Cause, func(*webhook) bool { return true })
}

func (w *Webhooks) rotate(ctx context.Context, change orderapi.WebhookChange) (orderapi.Webhook, error) {
	secret := newSecret()
	shown, err := w.edit(ctx, change.Name, orderapi.EventWebhookRotated, change.Cause, func(hook *webhook) bool {
		hook.Secret, hook.OldSecret, hook.OldSecretUntil = secret, hook.Secret, new(time.Now().Add(oldSecretLife))
		return true
	})
	shown.Secret = secret
	return shown, err
}

func (w *Webhooks) replay(ctx context.Context, replay orderapi.Replay) (orderapi.Webhook, error) {
	head, headErr := w.log.Head(ctx)
	from, err := w.log.Since(ctx, replay.From, head)
	if err := errors.Join(headErr, err); err != nil {
		return orderapi.Webhook{}, err
	}
	return w.edit(ctx, replay.Name, orderapi.EventWebhookReplayed, replay.Cause, func(hook *webhook) bool {
		hook.Progress, hook.MissedBefore = progress{Next: from}, nil
		hook.revokeLease()
		return true
	})
}
