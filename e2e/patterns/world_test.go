// Package patterns_test moves money between two banks in each of the library's patterns. The banks
// and their caller are this test binary, started again as processes that can be killed.
package patterns_test

import (
	"context"
	"encoding/json"
	"fmt"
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
	"seckill/orchestrator/dtmapi"
	"seckill/orchestrator/flow"
	"seckill/stack/process"
	"seckill/stack/rig"
	"seckill/stack/servers"
	"seckill/stack/stacktest"
)

const (
	branchSecret = "the banks' secret"
	opening      = 1_000_000

	programVariable = "PATTERNS_PROGRAM"
	worldVariable   = "PATTERNS_WORLD"
	// serverVariable names another mysqld to test on.
	serverVariable = "PATTERNS_MYSQLD"
)

// world is what each process needs to know of the others.
type world struct {
	Seed                uint64
	DTM                 dtmapi.Client
	DSNs, Sockets, URLs [2]string
}

func (w world) flows() *flow.Client {
	return flow.New(flow.Config{DTM: w.DTM, BranchSecret: branchSecret})
}

func TestMain(m *testing.M) {
	program := os.Getenv(programVariable)
	if program == "" {
		stacktest.Main(m)
		return
	}
	var w world
	err := json.Unmarshal([]byte(os.Getenv(worldVariable)), &w)
	if bank, notBank := strconv.Atoi(program); err == nil && notBank == nil {
		err = serveBank(context.Background(), w, bank)
	} else if err == nil {
		err = sendTransfers(context.Background(), w)
	}
	log.Fatal(err)
}

// system is a running world.
type system struct {
	world
	t                     *testing.T
	banks                 [2]books.Database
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
	s := &system{world: world{Seed: seed, DTM: stack.DTM}, t: t, admin: pair.MySQL.Admin, database: pair.MySQL.Process, coordinator: stack.Process(rig.Orchestrator).Process}
	for bank := range s.banks {
		s.openAccounts(bank)
		s.Sockets[bank] = filepath.Join(stack.Dir, fmt.Sprint("bank", bank))
		s.URLs[bank] = front(t, s.Sockets[bank])
	}
	for bank := range s.services {
		s.services[bank] = s.run(strconv.Itoa(bank), func(ctx context.Context) error {
			conn, err := new(net.Dialer).DialContext(ctx, "unix", s.Sockets[bank])
			if err == nil {
				err = conn.Close()
			}
			return err
		})
	}
	return s
}

func (s *system) openAccounts(bank int) {
	dsn, err := s.admin.CreateDatabase(s.t.Context(), fmt.Sprint("bank", bank), "password")
	require.NoError(s.t, err)
	s.DSNs[bank], s.banks[bank] = dsn, books.Connect(s.t, dsn)
	db, _, err := openBank(s.t.Context(), dsn)
	require.NoError(s.t, err)
	require.NoError(s.t, db.AutoMigrate(&account{}, &entry{}))
	for _, pattern := range append(patterns, control) {
		for id := range accounts {
			require.NoError(s.t, db.Create(&account{Pattern: pattern, ID: id + 1, Balance: opening}).Error)
		}
	}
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
