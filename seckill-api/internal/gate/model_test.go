package gate_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"seckill/internal/batch"
	"seckill/seckill-api/internal/gate"
	"seckill/stock-svc/stockapi"
)

// oddTexts are what the gate uses itself, or has used, as names and separators.
var oddTexts = []string{
	"orn", "born", "taken", "taken:", "epoch", "aused", "b:", "p:", ":", "|", "1|", "q|1|1|1||||", " ", "li", "li ", "Li", `"}]`, "%d", "\x00", "李",
}

// modelPurchase is what the model knows of an admitted purchase.
type modelPurchase struct {
	batch.Purchase
	verdict gate.Verdict
	units   int
}

// modelSale is a gate in plain Go.
type modelSale struct {
	row       stockapi.Sale
	purchases map[stockapi.Key]*modelPurchase
}

func (m *modelSale) units(of func(stockapi.Key) bool) (units int) {
	for key, p := range m.purchases {
		if of(key) {
			units += p.units
		}
	}
	return units
}

func (m *modelSale) left() int {
	return int(m.row.Total) - m.units(func(stockapi.Key) bool { return true })
}

func (m *modelSale) admit(p batch.Purchase) string {
	key := stockapi.Key{SaleID: m.row.ID, Buyer: p.Buyer, ID: p.ID}
	switch {
	case m.purchases[key] != nil:
		return string(m.purchases[key].verdict)
	case m.row.Paused:
		return "paused"
	case m.units(func(k stockapi.Key) bool { return k.Buyer == p.Buyer })+p.Quantity > m.row.PerBuyerLimit:
		return "limit_reached"
	case m.left() <= 0:
		return "sold_out"
	case m.left() < p.Quantity:
		return "not_enough_stock"
	}
	m.purchases[key] = &modelPurchase{Purchase: p, verdict: gate.Queued, units: p.Quantity}
	return "queued"
}

// model runs each step on two real gates of one shard and on their models, and compares them.
type model struct {
	f       *fixture
	sales   map[string]*modelSale
	batches int
}

var anyText = rapid.OneOf(rapid.SampledFrom(oddTexts), rapid.StringN(1, 4, -1))

func (m *model) pickSale(t *rapid.T) *modelSale {
	return m.sales[rapid.SampledFrom(slices.Sorted(maps.Keys(m.sales))).Draw(t, "sale")]
}

func (m *model) Admit(t *rapid.T) {
	sale := m.pickSale(t)
	p := purchase(rapid.IntRange(0, 3).Draw(t, "key"), anyText.Draw(t, "buyer"), rapid.IntRange(1, 3).Draw(t, "quantity"))
	p.AddressID, p.Metadata = anyText.Draw(t, "address"), rapid.MapOfN(anyText, anyText, 1, 2).Draw(t, "metadata")
	request := gate.Request{Sale: sale.row.ID, Purchase: p, Branches: rapid.SliceOfN(anyText, 0, 1).Draw(t, "branches")}
	require.Equal(t, sale.admit(p), m.f.ask(request))
}

// Settle seals a batch, and lets each of its purchases become an order, fail, or go on in a successor.
func (m *model) Settle(t *rapid.T) {
	m.batches++
	sealed := m.f.seal(fmt.Sprint("g", m.batches))
	if sealed == nil {
		for _, sale := range m.sales {
			for _, p := range sale.purchases {
				require.NotEqual(t, gate.Queued, p.verdict, "it is in no batch")
			}
		}
		return
	}
	result := gate.Result{Reasons: batch.Refusal{}}
	for lot, p := range sealed.Purchases.All() {
		one := batch.Batch{{Terms: lot.Terms, At: lot.At, Purchases: []batch.Purchase{*p}}}
		known := m.sales[lot.Terms.Sale].purchases[stockapi.Keys(one)[0]]
		require.Equal(t, gate.Queued, known.verdict)
		p.Delay = 0
		require.Equal(t, known.Purchase, *p)
		switch rapid.IntRange(0, 2).Draw(t, "outcome") {
		case 0:
			m.f.storeIn(lot.Terms.Sale, *p, stockapi.Sold)
			known.verdict, result.Ordered = gate.Ordered, append(result.Ordered, one...)
		case 1:
			m.f.storeIn(lot.Terms.Sale, *p, stockapi.Failed)
			known.verdict, known.units, result.Failed, result.Reasons[p.ID] = gate.Failed, 0, append(result.Failed, one...), "why"
		default:
			result.Successors = append(result.Successors, gate.Successor{GID: fmt.Sprint(sealed.GID, ".", len(result.Successors)), Purchases: one})
		}
	}
	for range rapid.IntRange(1, 2).Draw(t, "deliveries") {
		m.f.finish(sealed.GID, result)
	}
}

func (m *model) Cancel(t *rapid.T) {
	sale, buyer := m.pickSale(t), anyText.Draw(t, "buyer")
	for key, p := range sale.purchases {
		if p.verdict == gate.Ordered && key.Buyer >= buyer {
			require.NoError(t, m.f.giveBack(key))
			p.units = 0
		}
	}
}

func (m *model) Edit(t *rapid.T) {
	sale := m.pickSale(t)
	edit := stockapi.Edit{Sale: sale.row.ID, Paused: new(rapid.IntRange(0, 3).Draw(t, "pause") == 3), PerBuyerLimit: new(rapid.IntRange(1, 6).Draw(t, "limit"))}
	row, err := stockapi.EditSale.Call(t.Context(), m.f.config.Stock, edit)
	require.NoError(t, err)
	require.NoError(t, m.f.update(row))
	require.NoError(t, m.f.update(sale.row), "the earlier terms, come late")
	sale.row = row
}

func (m *model) Rebuild(t *rapid.T) {
	sale := m.pickSale(t).row.ID
	if rapid.Bool().Draw(t, "from nothing") {
		m.f.lose("*:gate:" + sale)
	}
	require.NoError(t, m.f.Rebuilder.Rebuild(t.Context(), sale))
}

func (m *model) Check(t *rapid.T) {
	for id, sale := range m.sales {
		state, err := m.f.Sales.State(t.Context(), id)
		require.NoError(t, err)
		require.EqualValues(t, sale.left(), state.Sale.Available)
		counts, queuedOf, queuedUnits := map[gate.Verdict]int64{}, map[string]int{}, 0
		for key, p := range sale.purchases {
			record, err := m.f.Admission.Read(t.Context(), id, key.Buyer, key.ID)
			require.NoError(t, err)
			require.Equal(t, []any{p.verdict, p.units, p.Quantity}, []any{record.Verdict, record.Units, record.Quantity})
			if counts[p.verdict]++; p.verdict == gate.Queued {
				queuedOf[key.Buyer], queuedUnits = queuedOf[key.Buyer]+1, queuedUnits+p.units
			}
		}
		require.Equal(t, []int64{counts[gate.Queued], counts[gate.Ordered], int64(queuedUnits)}, []int64{state.Queued, state.Ordered, state.Units[""].Queued})
		for buyer, count := range queuedOf {
			queued, err := m.f.Admission.Queued(t.Context(), id, buyer)
			require.NoError(t, err)
			require.Len(t, queued, count)
		}
	}
}

func TestTheScriptsDecideAsAPlainModelDoesWhateverTheTexts(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "25", "rapid.steps": "40", "rapid.nofailfile": "true"} {
		if given := flag.Lookup(name); given.Value.String() == given.DefValue {
			require.NoError(t, given.Value.Set(value))
		}
	}
	f := newFixture(t, 1)
	rapid.Check(t, func(t *rapid.T) {
		f.state()
		f.lose("*")
		m := &model{f: f, sales: map[string]*modelSale{}}
		for range 2 {
			row := f.neighbour(stockapi.Sale{Total: rapid.Int64Range(0, 20).Draw(t, "stock"), PerBuyerLimit: 3})
			m.sales[row.ID] = &modelSale{row: row, purchases: map[stockapi.Key]*modelPurchase{}}
		}
		t.Repeat(map[string]func(*rapid.T){
			"admit": m.Admit, "admit again": m.Admit, "admit more": m.Admit,
			"settle": m.Settle, "cancel": m.Cancel, "edit": m.Edit, "rebuild": m.Rebuild, "": m.Check,
		})
	})
}
