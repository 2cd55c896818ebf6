package gate

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"

	"seckill/internal/claims"
	"seckill/internal/jsonx"
	"seckill/internal/problem"
)

// Redis never sees a token. Each process judges a buyer by its own copy of the sale's rules, and sends the
// copy's digest along. The gate turns a verdict away unless that is the digest of its own rules, so a
// change holds at once in every process, and a sale without rules costs nothing.

// winner is the standing of a purchase that a draw has made. Its buyer was judged when they entered.
const winner claims.Standing = "winner"

// maxRuleReads bounds how often one request reads rules that keep changing.
const maxRuleReads = 3

var errStaleRules = problem.New(problem.Unavailable, "the sale's rules are being changed; nothing was taken, so send it again")

type knownRules struct {
	claims.Rules
	digest string
}

func digestOf(rules claims.Rules) string {
	if rules.Open() {
		return ""
	}
	sum := sha256.Sum256(jsonx.Marshal(rules))
	return hex.EncodeToString(sum[:8])
}

func (a *Admission) rulesOf(sale string) knownRules {
	known, _ := a.rules.Load(sale)
	rules, _ := known.(knownRules)
	return rules
}

// judged sets what the gate needs to know of the request's buyer, and runs try. It does both again if the rules have changed.
func (a *Admission) judged(ctx context.Context, request *encodedRequest, held claims.Holder, try func() error) error {
	for reads := 0; ; reads++ {
		rules := a.rulesOf(request.sale)
		request.rules, request.standing = rules.digest, rules.StandingOf(held)
		if err := try(); !errors.Is(err, errStaleRules) || reads == maxRuleReads {
			return err
		}
		state, err := a.sales.State(ctx, request.sale)
		if err != nil {
			return err
		}
		a.rules.Store(state.Sale.ID, knownRules{state.Sale.Rules, digestOf(state.Sale.Rules)})
	}
}

// Decision is the gate's answer to one of several requests.
type Decision struct {
	Record
	Refusal error
}

// AdmitWinners is Admit, in order, for purchases of one sale that its draw has made. They may take the
// units that are kept from the public. A failover may lose one that is queued, so send it until it has ended.
func (a *Admission) AdmitWinners(ctx context.Context, sale string, requests []Request) ([]Decision, error) {
	encoded := make([]*encodedRequest, len(requests))
	for i, request := range requests {
		encoded[i] = encode(request)
		encoded[i].standing = winner
	}
	decisions := make([]Decision, len(requests))
	return decisions, a.sales.whenReady(ctx, sale, func() error {
		members, err := a.requests.of(ShardOf(sale)).DoAll(ctx, encoded)
		for i, member := range members {
			if decisions[i] = (Decision{member.Out.Record, member.Err}); errors.Is(member.Err, errNotReady) {
				return errNotReady
			}
		}
		return err
	})
}
