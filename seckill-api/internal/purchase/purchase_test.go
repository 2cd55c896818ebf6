package purchase_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/barrier-sql/barrierapi"
	"seckill/e2e/books"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/rpc"
	"seckill/internal/secret"
	"seckill/orchestrator/dtmapi"
	"seckill/orchestrator/flow"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/internal/purchase"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
	"seckill/stock-svc/stockapi"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func configOf(stack *rig.Rig) purchase.Config {
	return purchase.Config{
		DTM: stack.DTM, BranchSecret: secret.Pair{Current: stack.BranchSecret},
		Stock: rpc.Client{URL: stack.StockURL, Token: stack.StockToken}, Orders: rpc.Client{URL: stack.OrderURL, Token: stack.OrderToken},
	}
}

// lotOf opens a sale, and returns a purchase for each buyer, with the buyer's name as a metadata key.
func lotOf(t *testing.T, stack *rig.Rig, sale string, buyers ...string) batch.Lot {
	t.Helper()
	_, err := stack.Operator.CreateSale(t.Context(), sale, shopapi.NewSale{Name: sale, Stock: new(int64(10)), Price: new(int64(1))})
	require.NoError(t, err)
	stored, err := stockapi.GetSale.Call(t.Context(), configOf(stack).Stock, sale)
	require.NoError(t, err)
	lot := batch.Lot{Terms: stored.Terms(), At: time.Now().UnixMilli()}
	for _, buyer := range buyers {
		lot.Purchases = append(lot.Purchases, batch.Purchase{ID: fmt.Sprintf("%024s", sale+buyer), Buyer: buyer, Quantity: 1, Metadata: map[string]string{buyer: ""}})
	}
	return lot
}

func TestAnAddedBranchGetsOnlyThePurchasesThatUseIt(t *testing.T) {
	t.Parallel()
	stack := stacktest.PackageStack(t)
	var buyers sync.Map // by the branch's path
	added := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var got batch.Batch
		assert.NoError(t, jsonx.Read(r.Body, &got))
		var names []string
		for _, one := range got.All() {
			names = append(names, one.Buyer)
		}
		buyers.Store(r.URL.Path, names)
	}))
	defer added.Close()
	config := configOf(stack)
	config.Added = map[string]string{"stock": added.URL + "/stock", "age": added.URL + "/age", "unused": added.URL + "/unused"}
	free, checked := lotOf(t, stack, "free", "ann", "stock"), lotOf(t, stack, "checked", "cy")
	checked.Terms.Branches = []string{"age"}
	require.NoError(t, purchase.New(config).Start(t.Context(), "only", batch.Batch{free, checked}))

	for path, want := range map[string]any{"/stock": []string{"stock"}, "/age": []string{"cy"}, "/unused": nil} {
		got, _ := buyers.Load(path)
		assert.Equal(t, want, got, path)
	}
	assert.Len(t, books.Connect(t, stack.OrderDSN).Column("SELECT id FROM orders WHERE gid = 'only'"), 3)
}

func TestWhatVersion01LeftHalfDoneEndsAndItsCredentialOpensNothingElse(t *testing.T) {
	t.Parallel()
	stack := stacktest.PackageStack(t)
	ctx, cancel := context.WithTimeout(t.Context(), books.Patience)
	defer cancel()
	transactions := purchase.New(configOf(stack))
	stock, orders := stack.StockURL+stockapi.BranchPath, stack.OrderURL+orderapi.BranchPath
	storeOld := func(gid string) batch.Batch {
		purchases := batch.Batch{lotOf(t, stack, gid, "ann")}
		payload := string(jsonx.Marshal(purchases))
		require.Error(t, stack.DTM.Submit(ctx, dtmapi.Request{
			GID: gid, Type: "saga", WaitResult: true, Payloads: []string{payload, payload},
			Steps:   []map[string]string{{"action": stock, "compensate": stock}, {"action": orders, "compensate": orders}},
			Headers: map[string]string{barrierapi.CredentialHeader: barrierapi.Sign(stack.BranchSecret, gid)},
		}), "nobody has vouched for the gid yet")
		return purchases
	}

	storeOld("stopped")
	require.NoError(t, transactions.Stop(ctx, "stopped"))
	outcome, err := transactions.Conclude(ctx, "stopped")
	require.NoError(t, err)
	assert.Equal(t, "interrupted at stock: its caller stopped it", outcome.String())

	storeOld("orphan")
	transactions.AdoptOld(ctx)
	adopted := storeOld("adopted")
	require.Eventually(t, func() bool {
		outcome, _ := transactions.Advance(ctx, "adopted", adopted)
		orphan, _ := stack.DTM.Find(ctx, "orphan")
		return outcome.Result == flow.Committed && orphan.Status == dtmapi.Succeed
	}, books.Patience, 100*time.Millisecond)
	ordered := "SELECT gid FROM orders WHERE sale_id IN ('stopped', 'orphan', 'adopted') ORDER BY gid"
	assert.Equal(t, []string{"adopted", "orphan"}, books.Connect(t, stack.OrderDSN).Column(ordered))
}
