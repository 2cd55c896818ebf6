package audit_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

func TestNoFalseAlarmInARush(t *testing.T) {
	t.Parallel()
	// A lone buyer leaves gaps in which the gate is compared too.
	for mode, size := range map[batch.Mode][]int{batch.Saga: {1, 12}, batch.TCC: {12}} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			for _, size := range size {
				s := saletest.New(t, stacktest.PackageStack(t), mode, 100_000)
				crowd, unsettled := s.Rush(size), 0
				for audits := 0; audits < 30 || unsettled == 0; audits++ {
					report := s.Audit()
					require.Empty(t, report.Problems)
					if !report.Settled {
						unsettled++
					}
					if audits%10 == 0 {
						_, err := s.Stack.Operator.Restock(t.Context(), s.ID, report.SaleID+string(rune('a'+audits%26)), 1)
						require.NoError(t, err)
						require.Empty(t, s.Repair().Repaired)
					}
				}
				assert.Empty(t, crowd.Stop())
				s.Clean()
				s.AgreeAsTheyAre()
			}
		})
	}
}

func TestDamageIsFoundAndRepairedInARush(t *testing.T) {
	t.Parallel()
	s := saletest.New(t, stacktest.PackageStack(t), batch.TCC, 100_000)
	noOrder, noHold := s.Pay(s.Buy("a")), s.Buy("b")
	s.Clean()
	crowd := s.Rush(8)
	crowd.Await(20)
	s.Orders.Change(deleteOrder, noOrder)
	s.Stock.Change("DELETE FROM holds WHERE sale_id = ? AND id = ?", s.ID, noHold)

	problems := s.Audit().Problems
	assert.Equal(t, []string{noOrder}, find(t, problems, "lost_order").Purchases)
	assert.Equal(t, []string{noHold}, find(t, problems, "order_without_hold").Purchases)
	assert.Subset(t, kinds(s.Repair().Repaired), []string{"lost_order", "order_without_hold", "wrong_counter"})
	crowd.Await(20)
	assert.Empty(t, crowd.Stop())
	s.Clean()
	s.AgreeAsTheyAre()
}

func TestNoFalseAlarmWhenRedisIsWipedInARush(t *testing.T) {
	t.Parallel()
	s := saletest.New(t, stacktest.Stack(t, rig.Options{}), batch.TCC, 100_000)
	crowd := s.Rush(8)
	for range 3 {
		crowd.Await(20)
		require.NoError(t, s.Stack.WipeRedis(t.Context()))
		for range 5 {
			require.Empty(t, s.Audit().Problems)
		}
	}
	crowd.Stop()
	s.Eventually(func(c *assert.CollectT) {
		report := s.Audit()
		assert.Empty(t, report.Problems)
		require.True(c, report.Settled)
	})
	s.AgreeAsTheyAre()
}
