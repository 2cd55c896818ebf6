package saletest

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/internal/loop"
	"seckill/internal/problem"
	"seckill/lab/fixture"
	"seckill/seckill-api/shopapi"
)

// Own names a buyer whom no other sale has, so that tests share neither orders nor a rate limit.
func (s Sale) Own(name string) string { return name + "@" + s.ID }

// As returns the client of such a buyer.
func (s Sale) As(name string) shopapi.Client { return s.Stack.Buyer(s.Own(name)) }

// OrderAs is Order for such a buyer, with a new key.
func (s Sale) OrderAs(name string) string {
	s.T.Helper()
	return s.Order(s.Own(name), rand.Text())
}

// RequireRefusal asks for one unit as such a buyer, who must be turned away with code.
func (s Sale) RequireRefusal(name string, code problem.Code) {
	s.T.Helper()
	_, err := s.Ask(s.Own(name), "", 0)
	RequireProblem(s.T, err, code)
}

// Follow is Ask, sent again for as long as the purchase is queued.
func (s Sale) Follow(buyer, key string) (shopapi.Purchase, error) { return s.follow(buyer, key) }

// Insist is Follow for a stack with faults. It also sends the purchase again after a 503, and after Redis has lost it.
func (s Sale) Insist(buyer, key string) (shopapi.Purchase, error) {
	return s.follow(buyer, key, problem.Unavailable, problem.NotFound)
}

func (s Sale) follow(buyer, key string, passing ...problem.Code) (shopapi.Purchase, error) {
	ctx, cancel := context.WithTimeout(s.T.Context(), books.Patience)
	defer cancel()
	for {
		purchase, err := s.Request(ctx, buyer, key, Wait)
		again := err == nil && purchase.Status == shopapi.Queued || slices.ContainsFunc(passing, func(code problem.Code) bool { return problem.Is(err, code) })
		if !again || loop.Sleep(ctx, books.Poll) != nil {
			return purchase, err
		}
	}
}

// AskTwice has each of that many buyers ask with two keys, through Follow or Insist. It returns the purchases that were ordered.
// Any other answer than sold_out or limit_reached fails the test.
func (s Sale) AskTwice(buyers int, ask func(buyer, key string) (shopapi.Purchase, error)) (ordered []string) {
	s.T.Helper()
	var mu sync.Mutex
	answers := fixture.Crowd(2*buyers, func(n int) string {
		purchase, err := ask(fmt.Sprint("buyer-", n/2), fmt.Sprint("key-", n%2))
		mu.Lock()
		defer mu.Unlock()
		if purchase.Status == shopapi.Ordered {
			ordered = append(ordered, purchase.ID)
		}
		return fixture.Outcome(purchase, err)
	})
	for answer := range answers {
		assert.Contains(s.T, []string{"ordered", "sold_out", "limit_reached"}, answer)
	}
	return ordered
}

// ExpectOrders has the independent checker find that many live orders, which include all that buyers were told of. Then it asks the audit.
func (s Sale) ExpectOrders(count int, told ...string) {
	s.T.Helper()
	require.Subset(s.T, s.Agree(s.ID, count), told)
	s.Clean()
}
