package dtmapi

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"seckill/internal/jsonx"
)

// Request describes a global transaction to DTM.
type Request struct {
	GID  string `json:"gid"`
	Type string `json:"trans_type"`
	// Steps maps ops to URLs for each step of a saga or a message, and Payloads has each step's body.
	Steps    []map[string]string `json:"steps,omitempty"`
	Payloads []string            `json:"payloads,omitempty"`
	// CheckURL is where DTM asks whether a prepared message is to be sent.
	CheckURL   string            `json:"query_prepared,omitzero"`
	CustomData string            `json:"custom_data,omitzero"`
	Headers    map[string]string `json:"branch_headers,omitempty"`
	// WaitResult makes DTM call the branches before it answers.
	WaitResult     bool  `json:"wait_result,omitzero"`
	TimeoutSeconds int64 `json:"timeout_to_fail,omitzero"`
	CallSeconds    int64 `json:"request_timeout,omitzero"`
	RetrySeconds   int64 `json:"retry_interval,omitzero"`
}

// Registration adds a branch to a prepared TCC, which has Confirm and Cancel, or to an XA, which has URL.
type Registration struct {
	GID      string `json:"gid"`
	Type     string `json:"trans_type"`
	BranchID string `json:"branch_id"`
	Payload  string `json:"data"`
	Confirm  string `json:"confirm,omitzero"`
	Cancel   string `json:"cancel,omitzero"`
	URL      string `json:"url,omitzero"`
}

// Prepare stores a transaction that DTM is to roll back unless it is submitted in time.
func (c Client) Prepare(ctx context.Context, request Request) error {
	return c.post(ctx, "prepare", request)
}

// Register tells DTM of a branch, before that branch is called.
func (c Client) Register(ctx context.Context, branch Registration) error {
	return c.post(ctx, "registerBranch", branch)
}

// Submit has DTM carry a transaction through. With WaitResult, nil means that it has stored the status
// Succeed. An error means nothing: DTM also says FAILURE after one slow branch of a saga that goes on.
func (c Client) Submit(ctx context.Context, request Request) error {
	return c.post(ctx, "submit", request)
}

// Abort rolls back a TCC, an XA or a message that is still prepared.
func (c Client) Abort(ctx context.Context, gid, transType, reason string) error {
	return c.post(ctx, "abort", struct {
		Request
		Reason string `json:"rollback_reason"`
	}{Request{GID: gid, Type: transType}, reason})
}

// post believes only DTM's own word for success, since a proxy may answer 200 too.
func (c Client) post(ctx context.Context, operation string, body any) error {
	var reply struct {
		Result string `json:"dtm_result"`
	}
	err := c.call(ctx, http.MethodPost, operation, "", bytes.NewReader(jsonx.Marshal(body)), &reply)
	if err == nil && reply.Result != "SUCCESS" {
		return fmt.Errorf("DTM %s: the reply is not DTM's", operation)
	}
	return err
}
