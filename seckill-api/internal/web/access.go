package web

import (
	"context"
	"net/http"

	"seckill/internal/problem"
	"seckill/internal/secret"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/internal/auth"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

// caller is who has sent a request.
type caller struct {
	// actor is the name under which the event log records what the caller does.
	actor string
	// role is empty for the payment token.
	role shopapi.Role
	// buyer is empty unless the route is for buyers.
	buyer auth.Buyer
}

var (
	errRateLimited   = problem.New(problem.RateLimited, "this buyer has sent too many requests; wait a moment")
	errNoOperator    = problem.New(problem.Unauthorized, "send the operator token, or a member of staff's, in the header Authorization: Bearer")
	errPaymentsOnly  = problem.New(problem.Forbidden, "the payment token may only read an order, and report its payments and refunds")
	errBuyerNotAdmin = problem.New(problem.Forbidden, "a buyer's token cannot call /v1/admin")
)

// admit tells who is calling, and refuses one whom the route is not for.
func (a *api) admit(r *http.Request, route shopapi.Operation) (caller, error) {
	token := secret.Bearer(r)
	switch {
	case route.Role == shopapi.Anyone:
		return caller{}, nil
	case route.Role == shopapi.Buyer:
		identify := a.Buyers.Identify
		if r.Method == http.MethodGet {
			identify = a.Buyers.Recall
		}
		buyer, err := identify(r.Context(), token)
		if err == nil && !a.limiter.Allow(buyer.ID) {
			err = errRateLimited
		}
		return caller{actor: orderapi.ActorBuyer, role: shopapi.Buyer, buyer: buyer}, err
	case a.OperatorToken.Accepts(token):
		return caller{actor: orderapi.ActorOperator, role: shopapi.Admin}, nil
	case a.PaymentToken.Accepts(token):
		if !route.ForPayments {
			return caller{}, errPaymentsOnly
		}
		return caller{actor: orderapi.ActorPayment}, nil
	case auth.IsStaffToken(token):
		return a.admitStaff(r.Context(), token, route.Role)
	}
	if _, err := a.Buyers.Identify(r.Context(), token); err == nil {
		return caller{}, errBuyerNotAdmin
	}
	return caller{}, errNoOperator
}

func (a *api) admitStaff(ctx context.Context, token string, needed shopapi.Role) (caller, error) {
	member, err := a.staff.Identify(ctx, token)
	role := shopapi.Role(member.Role)
	if err == nil && !role.Covers(needed) {
		err = problem.New(problem.Forbidden, "this needs the role %s, and %s has the role %s", needed, member.Name, role)
	}
	return caller{actor: member.Name, role: role}, err
}

// causeOf says who asks for the change that a handler makes, and why, as the order service takes it.
func causeOf(ctx context.Context) orderapi.Cause {
	c := callOf(ctx)
	return orderapi.Cause{Actor: c.actor, Reason: c.query.Get(shopapi.ReasonParameter)}
}

// authorOf is causeOf for the stock service.
func authorOf(ctx context.Context) stockapi.Author { return stockapi.Author(causeOf(ctx)) }
