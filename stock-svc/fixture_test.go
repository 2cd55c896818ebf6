package stocksvc_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"seckill/barrier-sql/barrierapi"
	"seckill/e2e/books"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/rpc"
	"seckill/internal/secret"
	"seckill/stack/stacktest"
	stocksvc "seckill/stock-svc"
	"seckill/stock-svc/stockapi"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

var key = secret.Pair{Current: "key"}

// stock is a stock service with one sale. Its transactions wait only a second for a lock.
type stock struct {
	t        *testing.T
	handler  http.Handler
	client   rpc.Client
	db       books.Database
	sale     stockapi.Sale
	do, undo string
}

func newStock(t *testing.T, mode batch.Mode, units int64) *stock {
	t.Helper()
	t.Parallel()
	return openStock(t, stacktest.Database(t), stockapi.Sale{ID: "drop", Name: "Drop", Total: units, PerBuyerLimit: 9, Mode: mode})
}

func openStock(t *testing.T, database string, sale stockapi.Sale) *stock {
	t.Helper()
	dsn, err := mysql.ParseDSN(database)
	require.NoError(t, err)
	dsn.Params = map[string]string{"innodb_lock_wait_timeout": "1"}
	service, err := stocksvc.Open(t.Context(), stocksvc.Config{DSN: dsn.FormatDSN(), Token: key, BranchSecret: key})
	require.NoError(t, err)
	t.Cleanup(func() { _ = service.Close() })
	s := &stock{t: t, handler: service.Handler(), db: books.Connect(t, dsn.FormatDSN()), do: "action", undo: "compensate"}
	if sale.Mode == batch.TCC {
		s.do, s.undo = "try", "cancel"
	}
	server := httptest.NewServer(s.handler)
	t.Cleanup(server.Close)
	s.client = rpc.Client{URL: server.URL, Token: key.Current}
	s.sale = call(s, stockapi.CreateSale, stockapi.Creation{Sale: sale}).Sale
	return s
}

func eachMode(t *testing.T, units int64, test func(*testing.T, *stock)) {
	t.Helper()
	t.Parallel()
	for _, mode := range []batch.Mode{batch.Saga, batch.TCC} {
		t.Run(string(mode), func(t *testing.T) { test(t, newStock(t, mode, units)) })
	}
}

func call[In, Out any](s *stock, endpoint rpc.Endpoint[In, Out], in In) Out {
	s.t.Helper()
	out, err := endpoint.Call(s.t.Context(), s.client, in)
	require.NoError(s.t, err)
	return out
}

// batch makes a purchase of each id, for as many units as the id has letters.
func (s *stock) batch(ids ...string) batch.Batch {
	lot := batch.Lot{Terms: s.sale.Terms()}
	for _, id := range ids {
		lot.Purchases = append(lot.Purchases, batch.Purchase{ID: id, Buyer: "li", Quantity: len(id)})
	}
	return batch.Batch{lot}
}

func (s *stock) post(gid, op string, purchases batch.Batch) *httptest.ResponseRecorder {
	target := fmt.Sprintf("%s?gid=%s&trans_type=%s&branch_id=01&op=%s", stockapi.BranchPath, gid, s.sale.Mode, op)
	request, reply := httptest.NewRequest(http.MethodPost, target, bytes.NewReader(jsonx.Marshal(purchases))), httptest.NewRecorder()
	request.Header.Set(barrierapi.CredentialHeader, key.Sign(gid))
	s.handler.ServeHTTP(reply, request)
	return reply
}

func (s *stock) deliver(gid, op string, purchases batch.Batch) int {
	return s.post(gid, op, purchases).Code
}

// refusal runs a transaction that must be refused, and returns whom the refusal names.
func (s *stock) refusal(gid string, purchases batch.Batch) batch.Refusal {
	s.t.Helper()
	require.Equal(s.t, http.StatusConflict, s.deliver(gid, s.do, purchases))
	var reply barrierapi.Reply
	require.NoError(s.t, jsonx.Read(s.post(gid, s.undo, purchases).Body, &reply))
	require.NotNil(s.t, reply.Refusal)
	return *reply.Refusal
}

// rows shows the sale and its holds as "available/total id:state ...".
func (s *stock) rows() string {
	sale := s.db.Column("SELECT CONCAT(available, '/', total) FROM sales")
	return strings.Join(append(sale, s.db.Column("SELECT CONCAT(id, ':', state) FROM holds ORDER BY id")...), " ")
}
