package ordersvc_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/internal/secret"
	"seckill/internal/sqldb"
	ordersvc "seckill/order-svc"
	"seckill/order-svc/orderapi"
	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

const price = 250

var branchSecret = secret.Pair{Current: "branch secret"}

// service is an order service on a database of its own.
type service struct {
	rpc.Client
	t      *testing.T
	db     *gorm.DB
	dsn    string
	opened *ordersvc.Service
}

func start(t *testing.T) service {
	t.Helper()
	t.Parallel()
	return startOn(t, stacktest.Database(t))
}

// startOn starts one more instance on a database.
func startOn(t *testing.T, dsn string) service {
	t.Helper()
	opened, err := ordersvc.Open(t.Context(), ordersvc.Config{DSN: dsn, Token: secret.Pair{Current: "token"}, BranchSecret: branchSecret})
	require.NoError(t, err)
	db, err := sqldb.Open(dsn)
	require.NoError(t, err)
	server := httptest.NewServer(opened.Handler())
	t.Cleanup(func() {
		server.Close()
		require.NoError(t, opened.Close())
		require.NoError(t, sqldb.Close(db))
	})
	return service{Client: rpc.Client{URL: server.URL, Token: "token"}, t: t, db: db, dsn: dsn, opened: opened}
}

func id(n int) string { return fmt.Sprintf("%024d", n) }

func unit(n int, buyer string) batch.Purchase {
	return batch.Purchase{ID: id(n), Buyer: buyer, Quantity: 1}
}

func lot(sale string, limit int, purchases ...batch.Purchase) batch.Lot {
	return batch.Lot{Terms: batch.Terms{Sale: sale, Price: price, Currency: "CNY", Limit: limit, PayWithin: 600}, Purchases: purchases}
}

// transaction delivers one gid's calls to the branch, as DTM and the settler do.
type transaction struct {
	service
	gid     string
	mode    batch.Mode
	payload batch.Batch
}

func (s service) transaction(mode batch.Mode, gid string, lots ...batch.Lot) transaction {
	return transaction{service: s, gid: gid, mode: mode, payload: lots}
}

func (x transaction) deliver(sagaOp, tccOp string, fence bool) (status int, reply barrierapi.Reply) {
	x.t.Helper()
	query := url.Values{"gid": {x.gid}, "trans_type": {string(x.mode)}, "branch_id": {"02"}, "op": {sagaOp}}
	if x.mode == batch.TCC {
		query.Set("op", tccOp)
	}
	if fence {
		query.Set(barrierapi.FenceParameter, "1")
	}
	request, err := http.NewRequestWithContext(x.t.Context(), http.MethodPost,
		x.URL+orderapi.BranchPath+"?"+query.Encode(), bytes.NewReader(jsonx.Marshal(x.payload)))
	require.NoError(x.t, err)
	request.Header.Set(barrierapi.CredentialHeader, barrierapi.Sign(x.Token, x.gid))
	response, err := http.DefaultClient.Do(request)
	require.NoError(x.t, err)
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		require.NoError(x.t, jsonx.Read(response.Body, &reply))
	}
	return response.StatusCode, reply
}

func (x transaction) do() int {
	status, _ := x.deliver("action", "try", false)
	return status
}

func (x transaction) undo() int {
	status, _ := x.deliver("compensate", "cancel", false)
	return status
}

func (x transaction) fence() (int, barrierapi.Reply) { return x.deliver("compensate", "cancel", true) }

// commit takes the transaction to its successful end.
func (x transaction) commit() {
	x.t.Helper()
	require.Equal(x.t, http.StatusOK, x.do())
	if x.mode == batch.TCC {
		status, _ := x.deliver("", "confirm", false)
		require.Equal(x.t, http.StatusOK, status)
	}
}

// refusal checks that the action is refused, and returns what for.
func (x transaction) refusal() batch.Refusal {
	x.t.Helper()
	require.Equal(x.t, http.StatusConflict, x.do())
	_, reply := x.fence()
	require.NotNil(x.t, reply.Refusal)
	return *reply.Refusal
}

// unpaid writes orders 0 to count-1 of the sale "s", each for a buyer of its own.
func (s service) unpaid(count int) {
	s.t.Helper()
	const perBatch = 1000
	for first := 0; first < count; first += perBatch {
		var purchases []batch.Purchase
		for n := first; n < min(first+perBatch, count); n++ {
			purchases = append(purchases, unit(n, fmt.Sprint("buyer", n)))
		}
		s.transaction(batch.Saga, fmt.Sprint("unpaid", first), lot("s", 1, purchases...)).commit()
	}
}

func (s service) exec(statement string, args ...any) {
	s.t.Helper()
	require.NoError(s.t, s.db.Exec(statement, args...).Error)
}

func (s service) number(query string, args ...any) (n int) {
	s.t.Helper()
	require.NoError(s.t, s.db.Raw(query, args...).Scan(&n).Error)
	return n
}

// requireLive checks the units in live orders, and that as many count against buyers' limits.
func (s service) requireLive(units int) {
	s.t.Helper()
	require.Equal(s.t, units, s.number("SELECT COALESCE(SUM(quantity - refunded_quantity), 0) FROM orders WHERE status IN ('pending', 'unpaid', 'paid')"))
	require.Equal(s.t, units, s.number("SELECT COALESCE(SUM(units), 0) FROM buyer_units"))
}

// call is an rpc.Endpoint or an rpc.Grouped.
type call[In, Out any] interface {
	Call(context.Context, rpc.Client, In) (Out, error)
}

func must[In, Out any](s service, endpoint call[In, Out], in In) Out {
	s.t.Helper()
	out, err := endpoint.Call(s.t.Context(), s.Client, in)
	require.NoError(s.t, err)
	return out
}

func refused[In, Out any](s service, endpoint call[In, Out], in In, code problem.Code, detail string) {
	s.t.Helper()
	_, err := endpoint.Call(s.t.Context(), s.Client, in)
	require.True(s.t, problem.Is(err, code), "want %s, got %v", code, err)
	require.ErrorContains(s.t, err, detail)
}

func ref(n int) orderapi.Ref { return orderapi.Ref{ID: id(n)} }

func report(n int, reference string) orderapi.Report {
	return orderapi.Report{OrderID: id(n), Reference: reference, Amount: price}
}

func TestCallsNeedTheServicesToken(t *testing.T) {
	s := start(t)
	_, err := orderapi.Due.Call(t.Context(), rpc.Client{URL: s.URL, Token: "guess"}, orderapi.Poll{})
	require.ErrorContains(t, err, "401")
}
