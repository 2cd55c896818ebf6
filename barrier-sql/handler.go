package barrier

import (
	"context"
	"crypto/hmac"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/time/rate"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/jsonx"
)

const (
	// Work goes on when DTM stops waiting for it. Otherwise a slow database would never finish anything.
	workTimeout     = 20 * time.Second
	maxPayloadBytes = 128 << 10
	// maxIDBytes is the width of the barrier's columns. A longer id would be cut, and taken for another.
	maxIDBytes = 128
)

// DTM obeys these two words anywhere in a reply, whatever its status. In JSON they can be spelled another way.
var hideKeywords = strings.NewReplacer("FAILURE", `\u0046AILURE`, "ONGOING", `\u004fNGOING`)

// Handler serves every op of a branch at one URL, behind the guard's barrier. The payload is a JSON body.
func Handler[T any](guard *Guard, branch Branch[T]) http.Handler {
	return Serve(guard, branch.Behind(guard))
}

// Serve is Handler for a service that puts logic of its own around [Branch.Behind].
// It checks the credential, reads the call, and answers in DTM's terms.
func Serve[T any](guard *Guard, run Runner[T]) http.Handler {
	complain := &rate.Sometimes{First: 20, Interval: time.Second} // an outage fails every retry alike
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !guard.admits(r) {
			http.Error(w, "a branch needs the credential of its gid", http.StatusUnauthorized)
			return
		}
		var reply barrierapi.Reply
		call, err := readCall[T](w, r)
		if err == nil {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), workTimeout)
			defer cancel()
			reply, err = run(ctx, call)
		}
		refusal, refused := errors.AsType[barrierapi.Refusal](err)
		switch {
		case err == nil:
			answer(w, http.StatusOK, reply)
		case errors.Is(err, ErrIrreversible):
			answer(w, http.StatusConflict, barrierapi.Reply{Irreversible: true})
		case errors.Is(err, errNotSent):
			answerText(w, http.StatusConflict, err.Error())
		case refused:
			answerText(w, http.StatusConflict, refusal.Error())
		case errors.Is(err, ErrDirtyRow), errors.Is(err, ErrLocked): // DTM keeps this text, for the operator who must mend the row
			answerText(w, http.StatusInternalServerError, err.Error())
		case errors.Is(err, errBadCall), errors.Is(err, ErrCannotUndo):
			answerText(w, http.StatusBadRequest, err.Error())
		default:
			complain.Do(func() {
				slog.Warn("branch failed and will be tried again", "gid", call.GID, "op", call.Op, "error", err)
			})
			answerText(w, http.StatusServiceUnavailable, "the service's database did not complete the call")
		}
	})
}

func (g *Guard) admits(r *http.Request) bool {
	query := r.URL.Query()
	inHeader, inURL := []byte(r.Header.Get(barrierapi.CredentialHeader)), []byte(query.Get(barrierapi.CredentialParameter))
	return slices.ContainsFunc(g.secrets, func(secret string) bool {
		credential := []byte(barrierapi.Sign(secret, query.Get("gid")))
		return hmac.Equal(inHeader, credential) || hmac.Equal(inURL, credential)
	})
}

func readCall[T any](w http.ResponseWriter, r *http.Request) (call Call[T], _ error) {
	query := r.URL.Query()
	call.Delivery = Delivery{
		GID: query.Get("gid"), Pattern: barrierapi.Pattern(query.Get("trans_type")), BranchID: query.Get("branch_id"),
		Op: barrierapi.Op(query.Get("op")), Fence: query.Has(barrierapi.FenceParameter),
	}
	if query.Get(barrierapi.PatternParameter) == string(AT) && call.Pattern == TCC {
		call.Pattern = AT
	}
	for _, id := range []string{call.GID, call.BranchID} {
		if id == "" || len(id) > maxIDBytes {
			return call, fmt.Errorf("%w: gid and branch_id must have 1 to %d bytes", errBadCall, maxIDBytes)
		}
	}
	if call.Op == barrierapi.Check { // DTM sends no body with a message's check
		return call, nil
	}
	body := http.MaxBytesReader(w, r.Body, maxPayloadBytes)
	if json.UnmarshalRead(body, &call.Payload, json.MatchCaseInsensitiveNames(true)) != nil {
		// The decoder's error quotes the payload, which may be a user's text.
		return call, fmt.Errorf("%w: the body is not the JSON of a %T, in at most %d bytes", errBadCall, call.Payload, maxPayloadBytes)
	}
	return call, nil
}

// The writes below fail only when the caller has gone.

func answer(w http.ResponseWriter, status int, reply barrierapi.Reply) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = hideKeywords.WriteString(w, string(jsonx.Marshal(reply)))
}

func answerText(w http.ResponseWriter, status int, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, strings.NewReplacer("FAILURE", "failure", "ONGOING", "ongoing").Replace(text))
}
