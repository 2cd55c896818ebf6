// Package purchase_test follows purchases through real processes, from the request to both databases.
package purchase_test

import (
	"fmt"
	"testing"

	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/lab/faults"
	"seckill/lab/fixture"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) {
	books.Overlap(4)
	stacktest.Main(m)
}

const wait = saletest.Wait

// eachMode runs test on a sale of each mode, on the stack that the package shares.
func eachMode(t *testing.T, stock int64, test func(*testing.T, saletest.Sale), terms ...fixture.Term) {
	t.Helper()
	t.Parallel()
	for _, mode := range saletest.Modes {
		t.Run(string(mode), func(t *testing.T) { test(t, saletest.OneEach(t, stacktest.PackageStack(t), mode, stock, terms...)) })
	}
}

// proxied starts a stack of the test's own, whose roles call each other through a proxy.
func proxied(t *testing.T, options rig.Options) (*rig.Rig, *faults.Proxy) {
	t.Helper()
	t.Parallel()
	options.Without = []rig.Role{rig.Console}
	return saletest.Faulty(t, options)
}

func cutOff(role rig.Role) faults.Rule {
	return func(call faults.Call) faults.Fault { return faults.Fault{DropRequest: call.Role == role} }
}

func buyer(n int) string { return fmt.Sprint("buyer-", n) }
