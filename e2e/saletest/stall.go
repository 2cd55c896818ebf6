package saletest

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/lab/faults"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

// Faulty starts a stack whose roles call each other through a proxy.
func Faulty(t *testing.T, options rig.Options) (*rig.Rig, *faults.Proxy) {
	t.Helper()
	proxy := faults.New()
	t.Cleanup(proxy.Close)
	options.Proxy = proxy.Front
	return stacktest.Stack(t, options), proxy
}

// Stall drops every call that matches, until the proxy gets another rule. The function that it returns waits for the first such call.
func Stall(t *testing.T, proxy *faults.Proxy, matches func(faults.Call) bool) func() faults.Call {
	t.Helper()
	var once sync.Once
	first := make(chan faults.Call, 1)
	proxy.SetRule(func(call faults.Call) faults.Fault {
		if !matches(call) {
			return faults.Fault{}
		}
		once.Do(func() { first <- call })
		return faults.Fault{DropRequest: true}
	})
	return func() (call faults.Call) {
		t.Helper()
		select {
		case call = <-first:
		case <-time.After(books.Patience):
			require.Fail(t, "the call never came")
		}
		return call
	}
}

// Heal lets every call pass again.
func Heal(proxy *faults.Proxy) { proxy.SetRule(nil) }

// OrderBranch matches every step of the order service's branch.
func OrderBranch(call faults.Call) bool { return call.Branch() && call.Role == rig.Order }
