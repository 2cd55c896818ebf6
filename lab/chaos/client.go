package chaos

import (
	"context"
	"math/rand/v2"
	"strconv"
	"time"

	"seckill/internal/loop"
	"seckill/seckill-api/shopapi"
)

const (
	callTimeout = 3 * time.Second
	retryPause  = 150 * time.Millisecond
	pollSeconds = 2
)

// client is one member of the crowd. It stays with an API instance until that fails it.
type client struct {
	*crowd
	dice *rand.Rand
	home int
}

func (c *crowd) newClient() *client {
	number := c.clients.Add(1)
	return &client{crowd: c, dice: rand.New(rand.NewPCG(c.seed, number)), home: int(number) % len(c.apis)}
}

// twin is the same person in a second tab, which has reached the other instance.
func (c *client) twin() *client {
	twin := c.newClient()
	twin.home = (c.home + 1) % len(c.apis)
	return twin
}

func (c *client) chance(percent int) bool { return c.dice.IntN(100) < percent }

func (c *crowd) unique(prefix string) string { return prefix + strconv.FormatUint(c.names.Add(1), 36) }

// call makes one request, and pauses after silence.
func (c *client) call(ctx context.Context, token string, wait int, request func(context.Context, shopapi.Client) error) outcome {
	bounded, stop := context.WithTimeout(ctx, callTimeout+time.Duration(wait)*time.Second)
	defer stop()
	result := outcomeOf(request(bounded, shopapi.Client{URL: c.apis[c.home], Token: token}))
	if result == silence {
		c.home = c.dice.IntN(len(c.apis))
		_ = loop.Sleep(ctx, retryPause) // the caller sees ctx too
	}
	return result
}

// ask sends or reads a purchase once.
func (c *client) ask(ctx context.Context, p *purchase, action verb, wait int) answer {
	a := answer{verb: action, sent: time.Now()}
	var reply shopapi.Purchase
	body := shopapi.NewPurchase{Quantity: &p.quantity, AddressID: p.address, Metadata: p.metadata}
	a.outcome = c.call(ctx, c.stack.Token(p.buyer), wait, func(ctx context.Context, api shopapi.Client) (err error) {
		switch action {
		case poll:
			reply, err = api.Purchase(ctx, p.sale.id, p.id, wait)
		case stop:
			reply, err = shopapi.FailPurchase.Call(ctx, api.As(c.stack.OperatorToken), shopapi.PurchasePath{Sale: p.sale.id, ID: p.id})
		case reuseKey:
			body.AddressID = "elsewhere"
			fallthrough
		default:
			reply, err = api.Buy(ctx, p.sale.id, p.key, body, wait)
		}
		a.got = time.Now()
		return err
	})
	if a.outcome == done {
		a.outcome, a.id, a.reason = outcome(reply.Status), reply.ID, reply.Reason
	}
	return a
}

func (c *crowd) note(p *purchase, a answer) outcome {
	if p.id == "" && a.id != "" {
		c.admitted.Add(1)
	}
	return p.note(a)
}

// insist asks until it has an answer. Only a purchase without a key cannot be sent again.
func (c *client) insist(ctx context.Context, p *purchase, action verb, wait int) outcome {
	for {
		result := c.note(p, c.ask(ctx, p, action, wait))
		if result != silence || ctx.Err() != nil || action == buy && p.key == "" {
			return result
		}
	}
}

// follow polls a purchase to its end. If Redis has lost it, and it has a key, it is sent again.
func (c *client) follow(ctx context.Context, p *purchase, result outcome) outcome {
	for result == queued && ctx.Err() == nil {
		if result = c.insist(ctx, p, poll, pollSeconds); result == notFound && p.key != "" {
			result = c.insist(ctx, p, buy, 0)
		}
	}
	return result
}

// send repeats a write until it has an answer, and now and then once more, as if that answer had been lost.
func (c *client) send(ctx context.Context, w *write, token string, request func(context.Context, shopapi.Client) error) outcome {
	w.sent = time.Now()
	wanted := 1
	if c.chance(30) {
		wanted = 2
	}
	for len(w.answers) < wanted && ctx.Err() == nil {
		if result := c.call(ctx, token, 0, request); result != silence {
			w.answers = append(w.answers, result)
		}
	}
	return w.outcome()
}

// plan records a write to the purchase's order, before it is sent. The amount is for payments.
func (c *client) plan(p *purchase, action verb, amount int64) *write {
	w := &write{verb: action, amount: amount}
	if action == pay {
		w.key = c.unique("payment-")
	}
	p.writes = append(p.writes, w)
	return w
}

func (c *client) change(ctx context.Context, p *purchase, w *write) outcome {
	token := c.stack.OperatorToken
	switch w.verb {
	case pay, reportRefund:
		token = c.stack.PaymentToken
	case cancel:
		token = c.stack.Token(p.buyer)
	}
	return c.send(ctx, w, token, func(ctx context.Context, api shopapi.Client) (err error) {
		switch w.verb {
		case pay:
			_, err = api.Pay(ctx, p.id, w.key, w.amount)
		case reportRefund:
			body := shopapi.RefundReport{Reference: w.key, Amount: &w.amount, Quantity: w.units, Restock: new(!w.writeOff), Payment: w.payment}
			_, err = shopapi.ReportRefund.Call(ctx, api, shopapi.ToOrder[shopapi.RefundReport]{ID: p.id, Body: body})
		case cancel:
			_, err = api.Cancel(ctx, p.id)
		default:
			_, err = api.Refund(ctx, p.id, w.verb == refund)
		}
		return err
	})
}
