package shopcli

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"seckill/internal/jsonx"
	"seckill/internal/page"
	"seckill/seckill-api/shopapi"
)

// Events prints a page of events, and the cursor for those that follow.
func (p Printer) Events(list page.List[shopapi.Event]) error {
	text := "No events.\n"
	if len(list.Items) > 0 {
		text = tableOf(list.Items, []any{"AT", "TYPE", "OF", "ACTOR", "REASON"}, eventRow)
	}
	return p.print(list, text+"\nFor later ones, add --cursor "+*list.Next+"\n")
}

// Event prints one event on one line.
func (p Printer) Event(event shopapi.Event) error { return p.print(event, Table(eventRow(event))) }

func eventRow(e shopapi.Event) []any {
	var subject struct {
		ID        string `json:"id"`
		Reference string `json:"reference"`
		Name      string `json:"name"`
	}
	_ = jsonx.Unmarshal(e.Data, &subject) // data of a kind that this version does not know has no subject
	return []any{e.At, e.Type, cmp.Or(subject.ID, subject.Reference, subject.Name), e.Actor, e.Reason}
}

// Webhook prints a webhook, with its secret if the reply has it.
func (p Printer) Webhook(w shopapi.Webhook) error {
	text := Table(
		[]any{"Webhook", w.Name},
		[]any{"URL", w.URL},
		[]any{"Types", cmp.Or(strings.Trim(fmt.Sprint(w.Types), "[]"), "all")},
		[]any{"Status", w.Status},
		[]any{"Behind by", time.Duration(w.LagSeconds) * time.Second},
		[]any{"Events to retry", w.Retrying},
		[]any{"Last error", w.LastError},
		[]any{"Last delivery", w.LastDeliveredAt},
		[]any{"Missed events before", w.MissedBefore},
	)
	return p.print(w, text+shownOnce("secret", w.Secret))
}

// Webhooks prints a page of webhooks.
func (p Printer) Webhooks(list page.List[shopapi.Webhook]) error {
	return printList(p, list, "webhooks", func(webhooks []shopapi.Webhook) string {
		return tableOf(webhooks, []any{"WEBHOOK", "STATUS", "BEHIND", "RETRYING", "URL"}, func(w shopapi.Webhook) []any {
			return []any{w.Name, w.Status, time.Duration(w.LagSeconds) * time.Second, w.Retrying, w.URL}
		})
	})
}

func shownOnce(what, secret string) string {
	if secret == "" {
		return ""
	}
	return "\nKeep this " + what + ", which is not shown again:\n" + secret + "\n"
}
