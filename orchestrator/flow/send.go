package flow

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/redact"
)

const (
	maxReplyBytes = 1 << 20
	maxQuoteBytes = 200
)

// delivery is one call that the caller makes to a branch, as DTM would make it.
type delivery struct {
	gid       string
	transType barrierapi.Pattern
	step      Step
	op        barrierapi.Op
}

// reply is a branch's answer. Its methods read it as DTM does, which lets a word in the body override the status.
type reply struct {
	status int
	body   string
}

func (r reply) ongoing() bool {
	return r.status == http.StatusTooEarly || strings.Contains(r.body, "ONGOING")
}

func (r reply) refused() bool {
	return !r.ongoing() && (r.status == http.StatusConflict || strings.Contains(r.body, "FAILURE"))
}

func (r reply) err() error {
	if r.status == http.StatusOK && !r.ongoing() && !r.refused() {
		return nil
	}
	return fmt.Errorf("%d %s: %s", r.status, http.StatusText(r.status), clip(redact.URLs(strings.TrimSpace(r.body)), maxQuoteBytes))
}

func (c *Client) send(ctx context.Context, call delivery) (reply, error) {
	query := url.Values{"gid": {call.gid}, "trans_type": {string(call.transType)}, "branch_id": {call.step.id}, "op": {string(call.op)}}
	if call.op.IsUndo() {
		query.Set(barrierapi.FenceParameter, "1")
	} else {
		query.Set("dtm", redact.URLs(c.dtm.URL)) // a branch on DTM's own client needs it, to register branches below itself
	}
	address := withQuery(call.step.signedURL(call.gid), query)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(call.step.payload))
	if err != nil {
		return reply{}, withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header["Idempotency-Key"] = nil // lets net/http send it again if a restart has closed an idle connection
	if c.branchSecret != "" {
		request.Header.Set(barrierapi.CredentialHeader, barrierapi.Sign(c.branchSecret, call.gid))
	}
	response, err := c.branches.Do(request)
	if err != nil {
		return reply{}, withoutURL(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	return reply{status: response.StatusCode, body: string(body)}, err
}

// signedURL is the step's URL with the gid's credential, if the branch has a secret of its own.
func (s Step) signedURL(gid string) string {
	if s.Secret == "" {
		return s.URL
	}
	return withQuery(s.URL, url.Values{barrierapi.CredentialParameter: {barrierapi.Sign(s.Secret, gid)}})
}

// withQuery sets parameters of address. An address that is no URL is left for net/http to refuse.
func withQuery(address string, parameters url.Values) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	query := parsed.Query()
	for name := range parameters {
		query.Set(name, parameters.Get(name))
	}
	parsed.RawQuery = query.Encode()
	return parsed.String()
}

// withoutURL drops the URL, which can hold a password or a credential, from an error of net/http.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
