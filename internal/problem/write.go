package problem

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"seckill/internal/jsonx"
)

// ContentType is the media type of an error reply.
const ContentType = "application/problem+json"

var errOutage = New(Unavailable, "a part of the system is not answering; send the same request again")

// An outage fails a whole crowd at once; a few lines a second tell the same story.
var logOutage = rate.Sometimes{Interval: 200 * time.Millisecond}

// Write answers a request with err. An error without a code is an outage: its text may name
// hosts or queries, so it goes to the log and not to the caller.
func Write(w http.ResponseWriter, r *http.Request, err error) {
	found, ok := errors.AsType[*Error](err)
	if !ok {
		found = errOutage
		if !errors.Is(err, context.Canceled) {
			logOutage.Do(func() { slog.Warn("request failed", "method", r.Method, "path", r.URL.Path, "error", err) })
		}
	}
	header := w.Header()
	header.Set("Content-Type", ContentType)
	switch found.Code {
	case RateLimited, Unavailable:
		header.Set("Retry-After", "1")
	case Unauthorized:
		header.Set("WWW-Authenticate", "Bearer")
	}
	w.WriteHeader(found.Status)
	_ = jsonx.Write(w, found) // fails only when the caller has gone
}
