// Package shop_test uses a real stack as a shop does: over HTTP and from the command line.
package shop_test

import (
	"crypto/rand"
	"testing"

	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

const price, patience, poll = saletest.Price, books.Patience, books.Poll

func TestMain(m *testing.M) { stacktest.Main(m) }

func sharedStack(t *testing.T) *rig.Rig {
	t.Helper()
	t.Parallel()
	return stacktest.PackageStack(t)
}

func ownStack(t *testing.T, options rig.Options) *rig.Rig {
	t.Helper()
	t.Parallel()
	return stacktest.Stack(t, options)
}

func newID() string { return rand.Text()[:10] }
