// Package stacktest gives tests real servers. Under `make test` all packages share one MySQL and
// one Redis; under a plain `go test` a package starts its own pair when a test first needs it.
// A package that uses it must have:
//
//	func TestMain(m *testing.M) { stacktest.Main(m) }
package stacktest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/stack/servers"
	"seckill/stack/stacktest/shared"
	"seckill/stack/statefile"
)

var fixtures *shared.Fixtures

// Main runs a package's tests, ends the servers that they started, and exits.
// Under -race the seckill binary has the race detector too, and what it finds fails the package.
func Main(m interface{ Run() int }) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m interface{ Run() int }) (err error) {
	races, err := watchRaces()
	if err != nil {
		return err
	}
	fixtures = shared.New(RaceDetectorIsOn())
	if code := m.Run(); code != 0 {
		err = fmt.Errorf("the tests ended with status %d", code)
	}
	if packageStack.rig != nil {
		packageStack.rig.Close()
	}
	fixtures.Close()
	return errors.Join(err, races())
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
