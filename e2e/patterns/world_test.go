// Package patterns_test moves money between two banks in each of the library's patterns. The banks
// and their caller are this test binary, started again as processes that can be killed.
package patterns_test

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/lab/bank"
	"seckill/stack/process"
	"seckill/stack/rig"
	"seckill/stack/servers"
	"seckill/stack/stacktest"
)

const (
	accounts, opening = 4, 1_000_000

	programVariable = "PATTERNS_PROGRAM"
	worldVariable   = "PATTERNS_WORLD"
	// serverVariable names another mysqld to test on.
	serverVariable = "PATTERNS_MYSQLD"
)

// world is what each process needs to know of the others.
type world struct {
	bank.Config
	Seed    uint64
	Sockets [2]string
}

func TestMain(m *testing.M) {
	program := os.Getenv(programVariable)
	if program == "" {
		stacktest.Main(m)
		return
	}
	var w world
	err := json.Unmarshal([]byte(os.Getenv(worldVariable)), &w)
	if side, notBank := strconv.Atoi(program); err == nil && notBank == nil {
		err = serveBank(context.Background(), w, bank.Side(side))
	} else if err == nil {
		err = sendTransfers(context.Background(), w)
	}
	log.Fatal(err)
}

// system is a running world.
type system struct {
	world
	t                     *testing.T
	banks                 bank.Pair
	tables                [2]books.Database
	services              [2]*process.Process
	coordinator, database *process.Process
	admin                 servers.Admin
}

func start(t *testing.T, seed uint64) *system {
	t.Helper()
	pair, err := servers.Start(t.Context(), servers.Options{Dir: t.TempDir(), Small: true, MySQLProgram: os.Getenv(serverVariable)})
	require.NoError(t, err)
	t.Cleanup(pair.Kill)
	stack, err := rig.Start(t.Context(), rig.Options{
		Binary: stacktest.Binary(t), Servers: new(pair.Addresses()), Apart: true, Without: []rig.Role{rig.API, rig.Stock, rig.Order, rig.Console},
	})
	require.NoError(t, err)
	t.Cleanup(stack.Close)
	s := &system{world: world{Seed: seed, Config: bank.Config{DTM: stack.DTM, Secret: "the banks' secret"}}, t: t, admin: pair.MySQL.Admin, database: pair.MySQL.Process, coordinator: stack.Process(rig.Orchestrator).Process}
	for _, side := range []bank.Side{bank.East, bank.West} {
		s.openAccounts(side)
		s.Sockets[side] = filepath.Join(stack.Dir, side.String())
		s.URLs[side] = front(t, s.Sockets[side])
	}
	for side := range s.services {
		s.services[side] = s.run(strconv.Itoa(side), func(ctx context.Context) error {
			conn, err := new(net.Dialer).DialContext(ctx, "unix", s.Sockets[side])
			if err == nil {
				err = conn.Close()
			}
			return err
		})
	}
	return s
}

func (s *system) openAccounts(side bank.Side) {
	dsn, err := s.admin.CreateDatabase(s.t.Context(), side.String(), "password")
	require.NoError(s.t, err)
	s.DSNs[side], s.tables[side] = dsn, books.Connect(s.t, dsn)
	s.banks[side], err = bank.Open(s.t.Context(), s.Config, side)
	require.NoError(s.t, err)
	s.t.Cleanup(s.banks[side].Close)
	require.NoError(s.t, s.banks[side].OpenAccounts(s.t.Context(), accounts, opening))
}

// front keeps a bank's port while its process is down, and cuts the calls that come meanwhile.
func front(t *testing.T, socket string) string {
	t.Helper()
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "bank" },
		Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		}},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
		ErrorLog:     log.New(io.Discard, "", 0),
	})
	t.Cleanup(server.Close)
	return server.URL
}

func (s *system) run(program string, ready func(context.Context) error) *process.Process {
	encoded, err := json.Marshal(s.world)
	require.NoError(s.t, err)
	path, err := os.Executable()
	require.NoError(s.t, err)
	child := &process.Process{
		Name: program, Path: path, Env: []string{programVariable + "=" + program, worldVariable + "=" + string(encoded)},
		Log: filepath.Join(s.t.TempDir(), "log"), Ready: ready,
	}
	require.NoError(s.t, child.Start(s.t.Context()))
	s.t.Cleanup(func() {
		child.Kill()
		if s.t.Failed() {
			s.t.Log(child.LogTail())
		}
	})
	return child
}
