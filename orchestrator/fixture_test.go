package orchestrator

import (
	"bytes"
	"context"
	"flag"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"seckill/internal/jsonx"
	"seckill/internal/secret"
	"seckill/orchestrator/dtmapi"
	"seckill/stack/stacktest"
	"seckill/stack/statefile"
)

const (
	token    = "the-orchestrator-token"
	patience = 30 * time.Second
	// The wire to the database is cut at the commit of a transaction that mentions this.
	doomed = "doomed-at-commit"
	// The wire is cut at an op's result that goes with this, as many times as cutsLeft says.
	flaky = "flaky-wire"
	// The statements that mention this are counted.
	traced = "traced-payload"
)

func TestMain(m *testing.M) {
	time.Local = time.FixedZone("far from UTC", -8*60*60) // DTM's own SQL would mix this zone with UTC
	_ = flag.Set("test.parallel", "32")                   // these tests mostly wait for a retry
	stacktest.Main(m)
}

// fixture is the one orchestrator that a process can have. The tests share it through distinct gids.
type fixture struct {
	*Service
	url        string
	dtm        dtmapi.Client
	log        record
	tracedSent atomic.Int64
	cutsLeft   atomic.Int64
	dsn        string
}

var (
	shared  fixture
	opening sync.Once
)

func open(tb testing.TB) *fixture {
	tb.Helper()
	opening.Do(func() {
		slog.SetDefault(slog.New(slog.NewTextHandler(&shared.log, &slog.HandlerOptions{Level: slog.LevelDebug})))
		shared.dsn = shared.tap(tb, stacktest.Database(tb))
		service, err := Open(context.Background(), Config{
			DSN:   shared.dsn,
			Token: secret.Pair{Current: token, Previous: "the-old-token"},
		})
		require.NoError(tb, err)
		go func() { _ = service.Run(context.Background()) }()
		shared.Service, shared.url = service, httptest.NewServer(service.Handler()).URL
		shared.dtm = dtmapi.Client{URL: shared.url + "/api/dtmsvr", Token: token}
	})
	require.NotNil(tb, shared.Service, "the orchestrator did not open")
	return &shared
}

// tap puts a proxy before the database, and returns the DSN that leads through it.
func (f *fixture) tap(tb testing.TB, dsn string) string {
	config, err := mysql.ParseDSN(dsn)
	require.NoError(tb, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	network, address := config.Net, config.Addr
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go f.relay(client, network, address)
		}
	}()
	config.Net, config.Addr = "tcp", listener.Addr().String()
	return config.FormatDSN()
}

func (f *fixture) relay(client net.Conn, network, address string) {
	defer client.Close()
	server, err := net.Dial(network, address)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(client, server) }()
	buffer := make([]byte, 1<<20)
	for cut := false; ; {
		n, err := client.Read(buffer)
		sent := buffer[:n]
		cut = cut || bytes.Contains(sent, []byte(doomed))
		if err != nil || cut && bytes.HasSuffix(sent, []byte("COMMIT")) {
			return
		}
		if f.cutsLeft.Load() > 0 && bytes.Contains(sent, []byte(flaky)) && bytes.Contains(sent, []byte("UPDATE trans_branch_op")) {
			f.cutsLeft.Add(-1)
			return
		}
		f.tracedSent.Add(int64(bytes.Count(sent, []byte(traced))))
		if _, err := server.Write(sent); err != nil {
			return
		}
	}
}

type fields = map[string]any

// send makes a request of the orchestrator, and returns the reply's status and text.
func (f *fixture) send(tb testing.TB, method, path, bearer string, body any) (int, string) {
	tb.Helper()
	request, err := http.NewRequestWithContext(tb.Context(), method, f.url+path, bytes.NewReader(jsonx.Marshal(body)))
	require.NoError(tb, err)
	request.Header.Set("Authorization", "Bearer "+bearer)
	response, err := http.DefaultClient.Do(request)
	require.NoError(tb, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(tb, err)
	return response.StatusCode, string(text)
}

func (f *fixture) post(tb testing.TB, operation string, body fields) int {
	tb.Helper()
	status, _ := f.send(tb, http.MethodPost, "/api/dtmsvr/"+operation, token, body)
	return status
}

func (f *fixture) find(tb testing.TB, gid string) dtmapi.Transaction {
	tb.Helper()
	transaction, err := f.dtm.Find(tb.Context(), gid)
	require.NoError(tb, err)
	return transaction
}

func (f *fixture) await(t *testing.T, gid string, status dtmapi.Status) {
	t.Helper()
	eventually(t, func() bool { return f.find(t, gid).Status == status })
}

func eventually(t *testing.T, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "the condition never came to hold")
	}
}

func newGID() string { return "g" + statefile.NewSecret()[:12] }

// saga is a request for a saga with a step at url for each payload.
func saga(gid, url string, payloads ...string) fields {
	steps := slices.Repeat([]fields{{"action": url, "compensate": url}}, len(payloads))
	return fields{"gid": gid, "trans_type": "saga", "wait_result": true, "steps": steps, "payloads": payloads}
}

// branch is a service that answers every call with one status, and notes the calls.
type branch struct {
	record
	url    string
	status atomic.Int64
}

// refusing is a branch that refuses each action, and accepts each compensation.
func refusing(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("op") == "action" {
		http.Error(w, "not at http://"+r.Host+r.URL.String(), http.StatusConflict)
	}
}

func newBranch(tb testing.TB, status int) *branch {
	b := &branch{}
	b.status.Store(int64(status))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		payload, _ := io.ReadAll(r.Body)
		status := int(b.status.Load())
		_, _ = b.Write([]byte(r.FormValue("branch_id") + " " + r.FormValue("op") + " " + string(payload[:min(len(payload), 20)])))
		http.Error(w, "the branch's words", status)
	}))
	tb.Cleanup(server.Close)
	b.url = server.URL
	return b
}

// record keeps what is written to it, a line for each write.
type record struct {
	mutex   sync.Mutex
	written []string
}

func (r *record) Write(line []byte) (int, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.written = append(r.written, strings.TrimSpace(string(line)))
	return len(line), nil
}

func (r *record) lines() []string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.written)
}

// distinct is the lines without the repeats that recovery adds on a slow machine.
func (r *record) distinct() (lines []string) {
	for _, line := range r.lines() {
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}
