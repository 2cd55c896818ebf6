package gate_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/internal/secret"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/redisconn"
	"seckill/stack/stacktest"
	stocksvc "seckill/stock-svc"
	"seckill/stock-svc/stockapi"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

const sale = "drop"

// fixture is a gate with no settler, on a stock service that has one sale with a limit of 3.
type fixture struct {
	gate.Gates
	t      testing.TB
	config gate.Config
	db     books.Database
	row    stockapi.Sale

	queries, snapshots, lastSale atomic.Int64
	// afterSnapshot runs once, between the reading of the next snapshot and its arrival.
	afterSnapshot chan func()
}

func newFixture(t testing.TB, units int64, tune ...func(*gate.Config)) *fixture {
	t.Helper()
	if test, isTest := t.(*testing.T); isTest {
		test.Parallel()
	}
	dsn, token := stacktest.Database(t), secret.Pair{Current: "token"}
	service, err := stocksvc.Open(t.Context(), stocksvc.Config{DSN: dsn, Token: token})
	require.NoError(t, err)
	t.Cleanup(func() { _ = service.Close() })
	f := &fixture{t: t, db: books.Connect(t, dsn), afterSnapshot: make(chan func(), 1)}
	server := httptest.NewServer(f.watch(service.Handler()))
	t.Cleanup(server.Close)

	url, prefix := stacktest.Redis(t)
	client, err := redisconn.Open(url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	f.config = gate.Config{Redis: client, Prefix: prefix, Stock: rpc.Client{URL: server.URL, Token: token.Current}, Batch: 1024, Queue: 10_000, Retention: time.Hour}
	for _, change := range tune {
		change(&f.config)
	}
	created, err := stockapi.CreateSale.Call(t.Context(), f.config.Stock, stockapi.Creation{Sale: stockapi.Sale{ID: sale, Total: units, PerBuyerLimit: 3, Mode: batch.Saga}})
	require.NoError(t, err)
	f.Gates, f.row = f.anotherProcess(), created.Sale
	return f
}

func (f *fixture) watch(stock http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.queries.Add(1)
		if r.URL.Path != string(stockapi.Snapshot) {
			stock.ServeHTTP(w, r)
			return
		}
		f.snapshots.Add(1)
		snapshot := &keptBack{ResponseWriter: w}
		stock.ServeHTTP(snapshot, r)
		select {
		case meanwhile := <-f.afterSnapshot:
			meanwhile()
		default:
		}
		_, _ = snapshot.body.WriteTo(w)
	})
}

type keptBack struct {
	http.ResponseWriter
	body bytes.Buffer
}

func (k *keptBack) Write(data []byte) (int, error) { return k.body.Write(data) }

func (k *keptBack) Unwrap() http.ResponseWriter { return k.ResponseWriter }

func (f *fixture) anotherProcess() gate.Gates {
	g := gate.New(f.config)
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { g.Run(ctx) })
	f.t.Cleanup(func() {
		stop()
		running.Wait()
	})
	return g
}

func id(n int) string { return fmt.Sprintf("%024d", n) }

func purchase(n int, buyer string, quantity int) batch.Purchase {
	return batch.Purchase{ID: id(n), Buyer: buyer, Quantity: quantity}
}

// answerOf is the purchase's verdict, or the code of its refusal.
func answerOf(admitted gate.Admitted, err error) string {
	if refusal, refused := errors.AsType[*problem.Error](err); refused {
		return string(refusal.Code)
	}
	if err != nil {
		return err.Error()
	}
	return string(admitted.Verdict)
}

func (f *fixture) admit(p batch.Purchase) string { return f.ask(gate.Request{Sale: sale, Purchase: p}) }

func (f *fixture) ask(request gate.Request) string {
	return answerOf(f.Admission.Admit(f.t.Context(), request))
}

func (f *fixture) state() gate.State {
	f.t.Helper()
	state, err := f.Sales.State(f.t.Context(), sale)
	require.NoError(f.t, err)
	return state
}

func (f *fixture) remaining() int { return int(f.state().Sale.Available) }

func (f *fixture) seal(gid string) *gate.Batch {
	f.t.Helper()
	sealed, err := f.Queue.Seal(f.t.Context(), gate.ShardOf(sale), gid, 100)
	require.NoError(f.t, err)
	return sealed
}

func (f *fixture) finish(gid string, result gate.Result) {
	f.t.Helper()
	require.NoError(f.t, f.Queue.Finish(f.t.Context(), gate.ShardOf(sale), gid, result))
}

func (f *fixture) update(row stockapi.Sale, returns ...gate.Return) error {
	_, err := f.Sales.Update(f.t.Context(), row, returns)
	return err
}

// neighbour opens another sale in the same shard.
func (f *fixture) neighbour(terms stockapi.Sale) stockapi.Sale {
	for terms.ID == "" || gate.ShardOf(terms.ID) != gate.ShardOf(sale) {
		terms.ID = fmt.Sprint("s", f.lastSale.Add(1))
	}
	terms.Mode = batch.Saga
	created, err := stockapi.CreateSale.Call(f.t.Context(), f.config.Stock, stockapi.Creation{Sale: terms})
	require.NoError(f.t, err)
	return created.Sale
}

// store writes a hold as a transaction would have.
func (f *fixture) store(p batch.Purchase, state stockapi.State) stockapi.Key {
	return f.storeIn(sale, p, state)
}

func (f *fixture) storeIn(sale string, p batch.Purchase, state stockapi.State) stockapi.Key {
	f.db.Change("INSERT INTO holds (sale_id, buyer, id, quantity, state, reason, hash, gid, at) VALUES (?, ?, ?, ?, ?, 'why', ?, 'g', 0)",
		sale, p.Buyer, p.ID, p.Quantity, state, p.Hash)
	if state.Live() {
		f.db.Change("UPDATE sales SET available = available - ? WHERE id = ?", p.Quantity, sale)
	}
	return stockapi.Key{SaleID: sale, Buyer: p.Buyer, ID: p.ID}
}

// giveBack does what the relay does for a cancelled order, and returns the gate's answer.
func (f *fixture) giveBack(key stockapi.Key) error {
	sales, err := stockapi.Move.Call(f.t.Context(), f.config.Stock, []stockapi.Movement{{Key: key, To: stockapi.Released}})
	if err != nil {
		return err
	}
	return f.update(sales[0], gate.Return{Key: key})
}

func (f *fixture) keys(pattern string) []string {
	return f.config.Redis.Keys(f.t.Context(), f.config.Prefix+pattern).Val()
}

// lose deletes the keys that match pattern.
func (f *fixture) lose(pattern string) {
	f.t.Helper()
	require.NoError(f.t, f.config.Redis.Del(f.t.Context(), f.keys(pattern)...).Err())
}
