package console

import (
	"errors"
	"html/template"
	"net/url"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"seckill/console/inspect"
	"seckill/internal/problem"
)

var english = message.NewPrinter(language.English)

// functions is what templates can call.
var functions = template.FuncMap{
	"link":     link,
	"explain":  explain,
	"tone":     func(status string) string { return tones[status] },
	"words":    func(code string) string { return strings.ReplaceAll(code, "_", " ") },
	"number":   func(n any) string { return english.Sprint(n) },
	"duration": inspect.Brief,
	"clock":    func(t time.Time) string { return t.UTC().Format(time.DateTime) },
	"instant":  func(t time.Time) string { return t.UTC().Format("15:04:05.000") },
	"now":      func() string { return time.Now().UTC().Format(time.TimeOnly) },
	"ago":      func(t time.Time) string { return inspect.Brief(time.Since(t)) + " ago" },
	"due": func(t time.Time) string {
		if wait := time.Until(t); wait > 0 {
			return "in " + inspect.Brief(wait)
		}
		return "now"
	},
}

// tones colours the statuses of transactions, steps, sales, orders and payments. The rest are grey.
var tones = map[string]string{
	"succeed": "good", inspect.Succeeded: "good", "open": "good", "ordered": "good", "paid": "good", "applied": "good",
	"prepared": "busy", "submitted": "busy", "upcoming": "busy", "queued": "busy", "unpaid": "busy",
	"aborting": "warn", inspect.Retrying: "warn", "stuck": "warn", "paused": "warn", "refund_due": "warn",
	"failed": "bad", "stopped": "bad", inspect.Refused: "bad", inspect.GivenUp: "bad",
}

// link joins a path whose segments may hold any text.
func link(segments ...string) (path string) {
	for _, segment := range segments {
		path += "/" + url.PathEscape(segment)
	}
	return path
}

// explain gives an outage's own words too: whoever reads them is an operator.
func explain(err error) string {
	if refusal, ok := errors.AsType[*problem.Error](err); ok {
		return refusal.Detail
	}
	return err.Error()
}
