package bank

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"gorm.io/gorm"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/jsonx"
	"seckill/internal/rpc"
	"seckill/orchestrator/flow"
)

// Caller makes transfers.
type Caller struct {
	Flows *flow.Client
	// Debit and Credit are the banks' branches for every pattern but TCC.
	Debit, Credit flow.Branch[Transfer]

	debitTCC, creditTCC flow.Branch[Transfer]
	east                *Bank
	urls                [2]string
}

// NewCaller returns a caller. It needs the east bank's database, since a message is sent from a local transaction.
func NewCaller(config Config, east *Bank) Caller {
	branch := func(name string, side Side, path string) flow.Branch[Transfer] {
		return flow.Branch[Transfer]{Name: name, URL: config.URLs[side] + path}
	}
	return Caller{
		Flows: config.Flows(), east: east, urls: config.URLs,
		Debit: branch("debit", East, "/branch"), Credit: branch("credit", West, "/branch"),
		debitTCC: branch("debit", East, "/tcc"), creditTCC: branch("credit", West, "/tcc"),
	}
}

// Send makes a transfer in its pattern, and returns once both banks have finished with it.
func (c Caller) Send(ctx context.Context, t Transfer) (flow.Outcome, error) {
	both := func(ctx context.Context) error {
		if err := c.Debit.Call(ctx, t); err != nil {
			return err
		}
		return c.Credit.Call(ctx, t)
	}
	switch t.Pattern {
	case Saga:
		return c.run(ctx, t.ID, flow.Saga(c.Debit.With(t), c.Credit.With(t)))
	case TCC:
		return c.run(ctx, t.ID, flow.TCC(c.debitTCC.With(t), c.creditTCC.With(t)))
	case XA:
		return c.Flows.Global(ctx, t.ID, flow.XA, both)
	case AT:
		return c.Flows.Global(ctx, t.ID, flow.AT, both)
	case Message:
		return c.run(ctx, t.ID, flow.Message(c.Sender(t), c.Credit.With(t)))
	default:
		return c.sendPlain(ctx, t)
	}
}

// run starts the transaction without first asking the coordinator about it, as Global does for XA and AT.
func (c Caller) run(ctx context.Context, gid string, plan flow.Plan) (flow.Outcome, error) {
	if c.Flows.Start(ctx, gid, plan) == nil {
		return flow.Outcome{Result: flow.Committed}, nil
	}
	return c.Flows.Run(ctx, gid, plan)
}

// Sender is the east bank's debit, as the local transaction of a message.
func (c Caller) Sender(t Transfer) flow.Sender {
	return flow.Sender{CheckURL: c.urls[East] + "/check", Commit: c.east.guard.Sender(func(tx *gorm.DB) error {
		if err := accept(tx, t); err != nil {
			return err
		}
		return debit(tx, t)
	})}
}

// sendPlain does all that a program can do by itself: if the west bank refuses, it gives the money back.
func (c Caller) sendPlain(ctx context.Context, t Transfer) (flow.Outcome, error) {
	step, err := c.Debit.Name, c.Write(ctx, East, t)
	if err == nil {
		step, err = c.Credit.Name, c.Write(ctx, West, t)
	}
	refusal, refused := errors.AsType[barrierapi.Refusal](err)
	switch {
	case err == nil:
		return flow.Outcome{Result: flow.Committed}, nil
	case refused && step == c.Credit.Name:
		err = post(ctx, c.urls[East]+"/undo", t)
	case refused:
		err = nil
	}
	if err != nil {
		return flow.Outcome{}, err
	}
	return flow.Outcome{Result: flow.Refused, Step: step, Refusal: refusal}, nil
}

// Write has one bank do its half of a transfer in a plain local transaction.
func (c Caller) Write(ctx context.Context, side Side, t Transfer) error {
	return post(ctx, c.urls[side]+"/do", t)
}

func post(ctx context.Context, url string, t Transfer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(jsonx.Marshal(t)))
	if err != nil {
		return err
	}
	response, err := rpc.Transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	switch {
	case err != nil || response.StatusCode == http.StatusOK:
		return err
	case response.StatusCode == http.StatusConflict:
		return barrierapi.ParseRefusal(strings.TrimSpace(string(body)))
	}
	return fmt.Errorf("%s answered %s: %s", url, response.Status, body)
}
