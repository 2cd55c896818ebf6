// Package stacktest gives tests real servers. Under `make test` all packages share one MySQL and
// one Redis; under a plain `go test` a package starts its own pair when a test first needs it.
// A package that uses it must have:
//
//	func TestMain(m *testing.M) { stacktest.Main(m) }
package stacktest

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/stack/servers"
	"seckill/stack/stacktest/shared"
	"seckill/stack/statefile"
)

var fixtures *shared.Fixtures

// Main runs a package's tests, ends the servers that they started, and exits.
func Main(m *testing.M) {
	fixtures = shared.New()
	code := m.Run()
	if packageStack.rig != nil {
		packageStack.rig.Close()
	}
	fixtures.Close()
	os.Exit(code)
}

// Database returns the DSN of a new, empty database, for a user who can reach no other.
// It lasts as long as the server.
func Database(tb testing.TB) string {
	tb.Helper()
	dsn, err := Admin(tb).CreateDatabase(context.Background(), freshName(), statefile.NewSecret())
	require.NoError(tb, err)
	return dsn
}

// Redis returns the shared server's URL, and a prefix for keys that no other test has.
func Redis(tb testing.TB) (url, prefix string) {
	tb.Helper()
	return addresses(tb).RedisURL, freshName()
}

// Admin returns the shared MySQL server's administrator. Other tests use that server too: change nothing global.
func Admin(tb testing.TB) servers.Admin {
	tb.Helper()
	return addresses(tb).MySQL
}

// Binary returns the path of the seckill program, built from this checkout.
func Binary(tb testing.TB) string {
	tb.Helper()
	path, err := prepared(tb).Binary()
	require.NoError(tb, err)
	return path
}

func addresses(tb testing.TB) servers.Addresses {
	tb.Helper()
	found, err := prepared(tb).Servers()
	require.NoError(tb, err)
	return found
}

func prepared(tb testing.TB) *shared.Fixtures {
	tb.Helper()
	require.NotNil(tb, fixtures, "this package needs: func TestMain(m *testing.M) { stacktest.Main(m) }")
	return fixtures
}

func freshName() string { return "t" + statefile.NewSecret()[:12] }
