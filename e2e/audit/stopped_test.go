package audit_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/problem"
	"seckill/lab/faults"
	"seckill/stack/rig"
)

func stockConfirm(call faults.Call) bool { return call.Role == rig.Stock && call.Op == "confirm" }

func orderConfirm(call faults.Call) bool { return call.Role == rig.Order && call.Op == "confirm" }

// The places where a transaction can stick. Only at the last can buyers see its orders.
var stalls = []struct {
	name    string
	mode    batch.Mode
	at      func(faults.Call) bool
	visible bool
}{
	{"saga before its orders", batch.Saga, saletest.OrderBranch, false},
	{"TCC before its confirms", batch.TCC, orderConfirm, false},
	{"TCC between its confirms", batch.TCC, stockConfirm, true},
}

func TestForceStopIsAProblemUntilTheRepairEndsItsPurchases(t *testing.T) {
	t.Parallel()
	stack, proxy := saletest.Faulty(t, rig.Options{})
	for _, stall := range stalls {
		t.Log(stall.name)
		s := saletest.New(t, stack, stall.mode, 5)
		stuck := saletest.Stall(t, proxy, stall.at)
		id := s.Queue("li")
		gid := stuck().GID

		report := s.Audit()
		assert.Equal(t, []string{gid}, report.InFlight)
		assert.Empty(t, report.Problems)
		assert.Equal(t, 2, exitStatus(s))

		require.NoError(t, stack.DTM.ForceStop(t.Context(), gid))
		s.Eventually(func(c *assert.CollectT) { require.NotEmpty(c, s.Audit().Problems) })
		report = s.Audit()
		assert.Empty(t, report.InFlight)
		require.Equal(t, []string{"force_stopped"}, kinds(report.Problems))
		assert.Equal(t, gid, report.Problems[0].GID)
		assert.Equal(t, []string{id}, report.Problems[0].Purchases)
		assert.Equal(t, 1, exitStatus(s))

		saletest.Heal(proxy)
		s.Repair()
		s.Clean()
		assert.Equal(t, []string{id}, s.Agree(s.ID, 1))
		assert.Equal(t, id, s.Buy("li"))
		assert.Empty(t, s.Repair().Repaired)
	}
}

func TestForceStopOutlivesAWipeAndWaitsForTheRepair(t *testing.T) {
	t.Parallel()
	stack, proxy := saletest.Faulty(t, rig.Options{})
	for _, stall := range stalls {
		t.Log(stall.name)
		s := saletest.New(t, stack, stall.mode, 5)
		stuck := saletest.Stall(t, proxy, stall.at)
		id := s.Queue("li")
		require.NoError(t, stack.DTM.ForceStop(t.Context(), stuck().GID))
		require.NoError(t, stack.WipeRedis(t.Context()))
		saletest.Heal(proxy)

		s.Eventually(func(c *assert.CollectT) { require.True(c, s.HasGate() && s.Audit().Settled) })
		assert.Equal(t, []string{id}, find(t, s.Audit().Problems, "force_stopped").Purchases)
		assert.Equal(t, []string{"force_stopped"}, kinds(s.Repair().Repaired))
		s.Clean()
		if stall.visible {
			s.Agree(s.ID, 1)
		} else {
			s.Agree(s.ID, 0)
		}
		assert.Equal(t, id, s.Buy("li"))
		s.Agree(s.ID, 1)
	}
}

func TestHoldsThatLostTheirSettlerInAWipeComeBackWithoutAPerson(t *testing.T) {
	t.Parallel()
	stack, proxy := saletest.Faulty(t, rig.Options{Apart: true})
	s := saletest.New(t, stack, batch.TCC, 3)
	sold := s.Pay(s.Buy("pays"))

	// DTM fails the transaction and no branch hears of it, as when its timeout misses one.
	stuck := saletest.Stall(t, proxy, func(call faults.Call) bool { return call.Op == "submit" || call.Op == "abort" || call.Op == "cancel" })
	missed := s.Queue("missed")
	gid := stuck().GID
	stack.Process(rig.API).Kill()
	books.Connect(t, stack.DTMDSN).Change("UPDATE trans_global SET status = 'failed', rollback_reason = 'timeout' WHERE gid = ?", gid)
	s.Stock.Change("INSERT INTO holds (sale_id, buyer, id, quantity, state, hash, gid, at) VALUES (?, 'ghost', 'stray', 1, 'frozen', '', 'nobody', 1)", s.ID)
	s.Stock.Change("UPDATE sales SET available = available - 1 WHERE id = ?", s.ID)
	require.NoError(t, stack.WipeRedis(t.Context()))
	saletest.Heal(proxy)
	require.NoError(t, stack.Process(rig.API).Start(t.Context()))

	s.Eventually(func(c *assert.CollectT) {
		report := s.Audit()
		assert.Empty(t, report.Problems, "it is the reconciler's work")
		require.True(c, report.Settled)
	})
	assert.Equal(t, []string{sold}, s.Agree(s.ID, 1))
	assert.Equal(t, missed, s.Buy("missed"))
	s.Buy("last")
	s.Agree(s.ID, 3)
}

func TestStuckTransactionOfAWipedSaleHoldsUpNoOtherGate(t *testing.T) {
	t.Parallel()
	stack, proxy := saletest.Faulty(t, rig.Options{})
	stuckSale, other := saletest.New(t, stack, batch.Saga, 3), saletest.New(t, stack, batch.Saga, 3)
	stuck := saletest.Stall(t, proxy, saletest.OrderBranch)
	stuckSale.Queue("li")
	gid := stuck().GID
	require.NoError(t, stack.WipeRedis(t.Context()))
	other.Eventually(func(c *assert.CollectT) { require.True(c, stuckSale.HasGate() && other.HasGate()) })

	require.NoError(t, stack.Gates.SetTaken(t.Context(), other.ID, 3))
	other.Eventually(func(c *assert.CollectT) { require.EqualValues(c, 3, other.Audit().GateRemaining) })
	assert.Equal(t, []string{gid}, stuckSale.Audit().InFlight)

	saletest.Heal(proxy)
	stuckSale.Clean()
	stuckSale.Agree(stuckSale.ID, 1)
}

func TestAuditNeedsDTMOnlyToJudgeAHalfDonePurchase(t *testing.T) {
	t.Parallel()
	stack, _ := saletest.Faulty(t, rig.Options{Apart: true})
	s := saletest.New(t, stack, batch.Saga, 5)
	id := s.Buy("li")
	s.Clean()
	stack.Process(rig.Orchestrator).Kill()
	assert.Equal(t, 0, exitStatus(s))

	s.Queue("waits")
	s.Eventually(func(c *assert.CollectT) { require.Len(c, s.Audit().InFlight, 1) })

	s.Orders.Change(deleteOrder, id)
	_, err := stack.Operator.Audit(t.Context(), s.ID)
	require.True(t, problem.Is(err, problem.Unavailable), "%v", err)
	assert.ErrorContains(t, err, "only DTM can tell")
	_, err = stack.Operator.Audit(t.Context(), "no-such-sale")
	assert.True(t, problem.Is(err, problem.NotFound), "%v", err)
}
