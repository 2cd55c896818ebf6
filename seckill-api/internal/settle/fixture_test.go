package settle_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/internal/batch"
	"seckill/internal/loop"
	"seckill/internal/rpc"
	"seckill/internal/secret"
	"seckill/lab/faults"
	"seckill/orchestrator/dtmapi"
	"seckill/seckill-api/internal/gate"
	"seckill/seckill-api/internal/outcomes"
	"seckill/seckill-api/internal/purchase"
	"seckill/seckill-api/internal/settle"
	"seckill/seckill-api/redisconn"
	"seckill/stack/rig"
	"seckill/stack/settings"
	"seckill/stack/stacktest"
	"seckill/stock-svc/stockapi"
)

func TestMain(m *testing.M) {
	books.Overlap(4)
	stacktest.Main(m)
}

// fixture stands where the API would, so that a test decides what each batch holds and who settles it.
// Its sale is named after its mode, has 10 units and a limit of 1.
type fixture struct {
	books.Books
	t        *testing.T
	ctx      context.Context
	stack    *rig.Rig
	network  *faults.Proxy
	gate     gate.Gates
	services outcomes.Finder
	flows    purchase.Config
	mode     batch.Mode
	sale     string
	wipe     func()
}

func eachMode(t *testing.T, test func(*testing.T, *fixture), modes ...batch.Mode) {
	t.Helper()
	t.Parallel()
	if modes == nil {
		modes = []batch.Mode{batch.Saga, batch.TCC}
	}
	stack := stacktest.Stack(t, rig.Options{Without: []rig.Role{rig.API, rig.Console}})
	for _, mode := range modes {
		t.Run(string(mode), func(t *testing.T) { test(t, newFixture(t, stack, mode)) })
	}
}

func newFixture(t *testing.T, stack *rig.Rig, mode batch.Mode) *fixture {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), books.Patience)
	t.Cleanup(cancel)
	f := &fixture{Books: books.Open(t, stack.StockDSN, stack.OrderDSN), t: t, ctx: ctx, stack: stack, network: faults.New(), mode: mode, sale: string(mode)}
	t.Cleanup(f.network.Close)
	front := func(role rig.Role) string { return f.network.Front(role, stack.DirectURL(role)) }
	f.services = outcomes.Finder{Stock: rpc.Client{URL: front(rig.Stock), Token: stack.StockToken}, Orders: rpc.Client{URL: front(rig.Order), Token: stack.OrderToken}}
	f.flows = purchase.Config{
		DTM: dtmapi.Client{URL: front(rig.Orchestrator) + settings.DTMPath, Token: stack.DTMToken}, BranchSecret: secret.Pair{Current: stack.BranchSecret},
		Stock: f.services.Stock, Orders: f.services.Orders,
	}
	url, prefix := stacktest.Redis(t)
	redis, err := redisconn.Open(url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = redis.Close() })
	f.wipe = func() { require.NoError(t, redis.Del(ctx, redis.Keys(ctx, prefix+"*").Val()...).Err()) }
	f.gate = gate.New(gate.Config{Redis: redis, Prefix: prefix, Stock: f.services.Stock, Batch: 1024, Queue: 1024, Retention: time.Hour})
	go f.gate.Run(ctx)
	f.open(f.sale, mode)
	return f
}

func (f *fixture) open(sale string, mode batch.Mode) {
	_, err := stockapi.CreateSale.Call(f.ctx, f.services.Stock, stockapi.Creation{Sale: stockapi.Sale{ID: sale, Total: 10, Price: 100, PerBuyerLimit: 1, PayWithin: 600, Mode: mode}})
	require.NoError(f.t, err)
}

func idOf(sale, buyer string) string {
	return (sale + buyer + strings.Repeat("0", 24))[:24]
}

// admit queues a purchase for each buyer, with the buyer's name as a metadata key.
func (f *fixture) admit(sale string, buyers ...string) {
	f.t.Helper()
	for _, buyer := range buyers {
		record, err := f.gate.Admission.Admit(f.ctx, gate.Request{Sale: sale, Purchase: batch.Purchase{ID: idOf(sale, buyer), Buyer: buyer, Quantity: 1, Metadata: map[string]string{buyer: ""}}})
		require.NoError(f.t, err)
		require.Equal(f.t, gate.Queued, record.Verdict)
	}
}

var sealCount atomic.Int64

// seal admits the buyers and seals all that is waiting.
func (f *fixture) seal(buyers ...string) gate.Batch {
	f.t.Helper()
	f.admit(f.sale, buyers...)
	sealed, err := f.gate.Queue.Seal(f.ctx, gate.ShardOf(f.sale), fmt.Sprint("g", sealCount.Add(1)), 100)
	require.NoError(f.t, err)
	require.NotNil(f.t, sealed)
	return *sealed
}

func (f *fixture) settler() *settle.Settler {
	return settle.New(f.gate.Queue, purchase.New(f.flows), f.services)
}

// settle settles a batch, and then its successors as they become due.
func (f *fixture) settle(sealed gate.Batch) {
	f.t.Helper()
	require.NoError(f.t, f.settleAll(sealed))
}

func (f *fixture) settleAll(sealed gate.Batch) error {
	settler := f.settler()
	if err := settler.Settle(f.ctx, sealed); err != nil {
		return err
	}
	for {
		var open []gate.Batch
		for _, lot := range sealed.Purchases {
			more, err := f.gate.Queue.BatchesOf(f.ctx, lot.Terms.Sale)
			if err != nil {
				return err
			}
			open = append(open, more...)
		}
		if !slices.ContainsFunc(open, func(b gate.Batch) bool { return strings.HasPrefix(b.GID, sealed.GID+".") }) {
			return nil
		}
		// With no batch allowed under way, Seal hands out only what is due.
		next, err := f.gate.Queue.Seal(f.ctx, sealed.Shard, "none", 0)
		if next == nil && err == nil {
			err = loop.Sleep(f.ctx, books.Poll)
		} else if err == nil {
			err = settler.Settle(f.ctx, *next)
		}
		if err != nil {
			return err
		}
	}
}

// start settles a batch in the background, and returns a function that waits for it.
func (f *fixture) start(sealed gate.Batch) (wait func()) {
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(f.t, f.settleAll(sealed)) })
	return running.Wait
}

func adopted(sealed gate.Batch) gate.Batch {
	sealed.Fresh = false
	return sealed
}

// told returns what each buyer would be told: a verdict, or the reason of a failure.
func (f *fixture) told(buyers ...string) (answers []string) {
	f.t.Helper()
	for _, buyer := range buyers {
		record, err := f.gate.Admission.Read(f.ctx, f.sale, buyer, idOf(f.sale, buyer))
		require.NoError(f.t, err)
		if record.Verdict == gate.Failed {
			record.Verdict = gate.Verdict(record.Reason)
		}
		answers = append(answers, string(record.Verdict))
	}
	return answers
}

// leave changes the stock behind the gate's back.
func (f *fixture) leave(units int) {
	f.Stock.Change("UPDATE sales SET total = total - available + ?, available = ? WHERE id = ?", units, units, f.sale)
}

func isAction(call faults.Call, role rig.Role) bool {
	return call.Role == role && (call.Op == "action" || call.Op == "try")
}

// holdFirst keeps back the first call that matches. caught waits for it. release lets it go, and returns its status.
func (f *fixture) holdFirst(matches func(faults.Call) bool) (caught func(), release func() int) {
	var taken atomic.Bool
	held, status := make(chan struct{}), make(chan int, 1)
	f.network.Observe(func(delivery faults.Delivery) {
		if delivery.Fault.Hold != nil {
			status <- delivery.Status
		}
	})
	f.network.SetRule(func(call faults.Call) faults.Fault {
		if matches(call) && taken.CompareAndSwap(false, true) {
			return faults.Fault{Hold: held}
		}
		return faults.Fault{}
	})
	return func() { require.Eventually(f.t, taken.Load, books.Patience, time.Millisecond) }, func() int {
		close(held)
		return <-status
	}
}
