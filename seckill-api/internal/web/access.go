package web

import (
	"net/http"

	"seckill/internal/problem"
	"seckill/internal/secret"
	"seckill/seckill-api/internal/auth"
	"seckill/seckill-api/shopapi"
)

// caller is who has sent a request.
type caller struct {
	// actor is the name under which the event log records what the caller does.
	actor string
	// buyer is empty unless the route is for buyers.
	buyer auth.Buyer
}

var (
	errRateLimited   = problem.New(problem.RateLimited, "this buyer has sent too many requests; wait a moment")
	errNoOperator    = problem.New(problem.Unauthorized, "send the operator token in the header Authorization: Bearer")
	errPaymentsOnly  = problem.New(problem.Forbidden, "the payment token may only read an order and report a payment")
	errBuyerNotAdmin = problem.New(problem.Forbidden, "a buyer's token cannot call /v1/admin")
)

// admit tells who is calling, and refuses one whom the route is not for.
func (a *api) admit(r *http.Request, route shopapi.Operation) (caller, error) {
	token := secret.Bearer(r)
	switch {
	case route.Role == shopapi.Anyone:
		return caller{}, nil
	case route.Role == shopapi.Buyer:
		buyer, err := a.Buyers.Identify(r.Context(), token)
		if err == nil && !a.limiter.Allow(buyer.ID) {
			err = errRateLimited
		}
		return caller{actor: "buyer", buyer: buyer}, err
	case a.OperatorToken.Accepts(token):
		return caller{actor: "operator"}, nil
	case a.PaymentToken.Accepts(token):
		if !route.ForPayments {
			return caller{}, errPaymentsOnly
		}
		return caller{actor: "payment"}, nil
	}
	if _, err := a.Buyers.Identify(r.Context(), token); err == nil {
		return caller{}, errBuyerNotAdmin
	}
	return caller{}, errNoOperator
}
