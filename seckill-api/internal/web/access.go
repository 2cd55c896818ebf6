package web

import (
	"net/http"

	"seckill/internal/problem"
	"seckill/internal/secret"
)

// access says who may call a route.
type access int

const (
	operators access = iota // first, so that a route is closed unless it says otherwise
	operatorsAndPayments
	buyers
	anyone
)

var (
	errRateLimited   = problem.New(problem.RateLimited, "this buyer has sent too many requests; wait a moment")
	errNoOperator    = problem.New(problem.Unauthorized, "send the operator token in the header Authorization: Bearer")
	errPaymentsOnly  = problem.New(problem.Forbidden, "the payment token may only read an order and report a payment")
	errBuyerNotAdmin = problem.New(problem.Forbidden, "a buyer's token cannot call /v1/admin")
)

// admit returns the buyer who is calling, on the routes that are for buyers.
func (a *api) admit(r *http.Request, allowed access) (buyer string, err error) {
	token := secret.Bearer(r)
	switch {
	case allowed == buyers:
		if buyer, err = a.Buyers.Identify(token); err == nil && !a.limiter.Allow(buyer) {
			err = errRateLimited
		}
		return buyer, err
	case allowed == anyone, a.OperatorToken.Accepts(token):
		return "", nil
	case a.PaymentToken.Accepts(token):
		if allowed == operatorsAndPayments {
			return "", nil
		}
		return "", errPaymentsOnly
	}
	if _, err := a.Buyers.Identify(token); err == nil {
		return "", errBuyerNotAdmin
	}
	return "", errNoOperator
}
