package upgrade_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/seckill-api/redisconn"
	"seckill/stack/buyertoken"
	"seckill/stack/local"
	"seckill/stack/process"
	"seckill/stack/rig"
	"seckill/stack/settings"
	"seckill/stack/stacktest"
)

const (
	stock, price, limit = 1000, 100, 2
	// The release spreads sales over this many queues, by the CRC-32 of their ids.
	shards = 16
)

type object = map[string]any

// shop is a data directory in local mode, and the program that serves it. It speaks plain HTTP,
// as a program that was written for the release would.
type shop struct {
	settings.Settings
	books.Books
	t       *testing.T
	dir     string
	program *process.Process
}

func newShop(t *testing.T) *shop { return &shop{t: t, dir: t.TempDir()} }

// serve kills the program that is running, if any, and starts binary on the same directory.
func (s *shop) serve(binary string, args ...string) {
	s.t.Helper()
	if s.program != nil {
		s.program.Kill()
	}
	program := &process.Process{
		Name: binary, Path: binary, Args: append([]string{"serve", "--port=0", "--rate=10000", "--dir", s.dir}, args...),
		Env: rig.Environment(nil), Log: filepath.Join(s.t.TempDir(), "log"),
		Ready: func(context.Context) error {
			variables, err := local.Running(s.dir)
			s.Take(variables)
			return err
		},
	}
	require.NoError(s.t, program.Start(s.t.Context()))
	s.t.Cleanup(func() {
		if s.t.Failed() {
			s.t.Log(program.LogTail())
			program.Kill()
		}
		assert.NoError(s.t, program.Stop())
	})
	s.program, s.Books = program, books.Open(s.t, s.StockDSN, s.OrderDSN)
}

func (s *shop) redis() redis.UniversalClient {
	client, err := redisconn.Open(s.RedisURL)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { _ = client.Close() })
	return client
}

// call returns a reply's status and body. A request that got no JSON has the status 0.
func (s *shop) call(token, method, path, key string, body object) (status int, reply object) {
	var text []byte
	if body != nil {
		text, _ = json.Marshal(body)
	}
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+path, bytes.NewReader(text))
	if err != nil {
		return 0, object{"error": err}
	}
	request.Header.Set("Authorization", "Bearer "+token)
	if key != "" {
		request.Header.Set("Idempotency-Key", key)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, object{"error": err}
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return 0, object{"error": err}
	}
	return response.StatusCode, reply
}

// admin makes an operator's request, which must succeed.
func (s *shop) admin(method, path string, body object) object {
	s.t.Helper()
	status, reply := s.call(s.OperatorToken, method, "/v1/admin"+path, "", body)
	require.Contains(s.t, []int{http.StatusOK, http.StatusCreated, http.StatusAccepted}, status, "%s %s: %v", method, path, reply)
	return reply
}

// open creates a sale in the given shard, so that a test decides which sales share their batches.
func (s *shop) open(name, mode string, shard uint32, terms object) (id string) {
	s.t.Helper()
	for n := 0; id == "" || crc32.ChecksumIEEE([]byte(id))%shards != shard; n++ {
		id = fmt.Sprint(mode, "-", name, "-", n)
	}
	all := object{"name": name, "stock": stock, "price": price, "per_buyer_limit": limit, "mode": mode}
	maps.Copy(all, terms)
	s.admin(http.MethodPut, "/sales/"+id, all)
	return id
}

func (s *shop) token(buyer string) string { return buyertoken.Sign(s.JWTSecret, buyer, time.Hour) }

// request is what a buyer sends, and can send again.
type request struct {
	sale, buyer, key string
	body             object
}

func (s *shop) send(r request, wait int) (int, object) {
	return s.call(s.token(r.buyer), http.MethodPost, fmt.Sprint("/v1/sales/", r.sale, "/purchases?wait=", wait), r.key, r.body)
}

func (s *shop) eventually(check func(*assert.CollectT)) {
	s.t.Helper()
	require.EventuallyWithT(s.t, check, books.Patience, books.Poll)
}

// expectClean waits until a sale has that many live orders, and the databases, the gate and the audit agree.
func (s *shop) expectClean(sale string, orders int) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) {
		require.Len(c, s.Orders.Column("SELECT id FROM orders WHERE sale_id = ? AND status IN ('unpaid', 'paid')", sale), orders)
	})
	s.eventually(func(c *assert.CollectT) {
		_, audit := s.call(s.OperatorToken, http.MethodGet, "/v1/admin/sales/"+sale+"/audit", "", nil)
		require.Subset(c, audit, object{"settled": true, "consistent": true})
		_, shown := s.call("", http.MethodGet, "/v1/sales/"+sale, "", nil)
		require.Equal(c, s.Stock.Column("SELECT available FROM sales WHERE id = ?", sale)[0], fmt.Sprint(shown["remaining"]))
	})
	if s.program.Path == stacktest.Binary(s.t) { // this check reads today's columns
		s.Agree(sale, orders)
	}
}
