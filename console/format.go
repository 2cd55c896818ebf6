package console

import (
	"html/template"
	"net/url"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"seckill/console/inspect"
	"seckill/internal/redact"
	"seckill/seckill-api/shopapi"
)

var english = message.NewPrinter(language.English)

// functions is what templates can call.
func (v *visit) functions() template.FuncMap {
	return template.FuncMap{
		"can":  func(role shopapi.Role) bool { return v.member.Role.Covers(role) },
		"link": link,
		"set":  withParameter,
		// andBack makes a link whose page leads back to this one.
		"andBack": func(address string) string { return withParameter(address, "back", v.here()) },
		"back":    v.back,

		"explain":  func(err error) string { return v.inZone(explain(err)) },
		"redact":   redact.URLs,
		"tone":     func(status string) string { return tones[status] },
		"words":    words,
		"join":     strings.Join,
		"number":   func(n any) string { return english.Sprint(n) },
		"claims":   typedClaims,
		"money":    money,
		"minus":    func(a, b int64) int64 { return a - b },
		"duration": inspect.Brief,

		"zone":    func() string { return v.zone.String() },
		"inZone":  v.inZone,
		"clock":   v.clock,
		"instant": func(t time.Time) string { return t.In(v.zone).Format("15:04:05.000") },
		"now":     func() string { return time.Now().In(v.zone).Format("15:04:05 MST") },
		"ago":     func(t time.Time) string { return inspect.Brief(time.Since(t)) + " ago" },
		"due": func(t time.Time) string {
			if wait := time.Until(t); wait > 0 {
				return "in " + inspect.Brief(wait)
			}
			return "now"
		},
	}
}

func (v *visit) clock(t time.Time) string { return t.In(v.zone).Format(time.DateTime + " MST") }

func words(code string) string { return strings.ReplaceAll(code, "_", " ") }

// tones colours the statuses of transactions, steps, sales, orders, payments and webhooks. The rest are grey.
var tones = map[string]string{
	"succeed": "good", inspect.Succeeded: "good", "open": "good", "ordered": "good", "paid": "good", "applied": "good", "ok": "good", "won": "good",
	"prepared": "busy", "submitted": "busy", "upcoming": "busy", "queued": "busy", "unpaid": "busy",
	"aborting": "warn", inspect.Retrying: "warn", "stuck": "warn", "paused": "warn", "refund_due": "warn", "behind": "warn",
	"failed": "bad", "stopped": "bad", inspect.Refused: "bad", inspect.GivenUp: "bad", "failing": "bad",
}

// link joins a path whose segments may hold any text.
func link(segments ...string) (path string) {
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return path
}
