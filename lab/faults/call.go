package faults

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"path"
	"time"

	"seckill/barrier-sql/barrierapi"
	"seckill/stack/rig"
)

// Call is one request from a role to another.
type Call struct {
	// Role is the one that is called.
	Role rig.Role
	Path string
	// GID is set on a call to a branch, and on a call to the orchestrator about one transaction.
	GID string
	// Op is a branch's step (action, compensate, try, confirm, cancel), or else the path's last part,
	// such as the orchestrator's prepare, registerBranch, submit, abort and query.
	Op string
	// Type is DTM's trans_type, on a call to a branch.
	Type barrierapi.Pattern
	// Fence marks an undo that the settler sends itself, after the transaction has failed.
	Fence bool
	Body  []byte

	request *http.Request
}

// Fault is what happens to a call, in the order of its fields. The zero value lets the call pass.
type Fault struct {
	// Delay and Hold keep the request back: for a time, and until the channel is closed.
	// It is then delivered even if its caller has given up, as a slow network would do.
	Delay time.Duration
	Hold  <-chan struct{}
	// Overtake cuts the caller's connection at once, so that its retry overtakes the request that is kept back.
	Overtake bool
	// DropRequest cuts the caller's connection and delivers nothing.
	DropRequest bool
	// HoldReply keeps the reply back until the channel is closed.
	HoldReply <-chan struct{}
	// DropReply cuts the caller's connection after the call has had its effect.
	DropReply bool
	// Repeats delivers one more copy at each of these times after the call's arrival. Nobody gets their replies.
	Repeats []time.Duration
}

// Delivery is what became of a call, or of one copy of it.
type Delivery struct {
	Call
	Fault Fault
	// Copy marks a repeat.
	Copy bool
	// Status is the role's answer. It is 0 if the request was dropped or the role did not answer.
	Status int
	// Arrived is when the proxy got the call, Sent when it let it go, and Ended when the role began its answer.
	Arrived, Sent, Ended time.Time
}

// Branch tells whether the call is a step of a global transaction.
func (c Call) Branch() bool { return c.Role != rig.Orchestrator && c.GID != "" }

func readCall(role rig.Role, request *http.Request) (call Call, err error) {
	query := request.URL.Query()
	call = Call{
		Role: role, Path: request.URL.Path, GID: query.Get("gid"), Op: cmp.Or(query.Get("op"), path.Base(request.URL.Path)),
		Type: barrierapi.Pattern(query.Get("trans_type")), Fence: query.Has(barrierapi.FenceParameter), request: request,
	}
	if request.Body != nil {
		body := bytes.NewBuffer(make([]byte, 0, max(request.ContentLength, 0)+bytes.MinRead))
		if _, err := io.Copy(body, request.Body); err != nil {
			return call, err
		}
		call.Body = body.Bytes()
	}
	if role == rig.Orchestrator && call.GID == "" {
		// Payloads are quoted inside the body, so this is the only place where the key stands unescaped.
		_, rest, _ := bytes.Cut(call.Body, []byte(`"gid":"`))
		gid, _, _ := bytes.Cut(rest, []byte(`"`))
		call.GID = string(gid)
	}
	return call, nil
}
