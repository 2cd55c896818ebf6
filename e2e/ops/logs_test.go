package ops_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/secret"
	"seckill/stack/process"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

func TestNoSecretReachesADebugLogWhateverFails(t *testing.T) {
	t.Parallel()
	stack := stacktest.PrivateStack(t, rig.Options{Apart: true, Settings: map[string]string{"SECKILL_LOG_LEVEL": "debug"}})
	var sales []saletest.Sale
	var crowds []*saletest.Crowd
	for _, mode := range saletest.Modes {
		s := saletest.New(t, stack, mode, 100_000)
		sales, crowds = append(sales, s), append(crowds, s.Rush(2))
	}
	logged := func() int64 {
		info, err := os.Stat(stack.Process(rig.API).Log)
		require.NoError(t, err)
		return info.Size()
	}
	victims := []*process.Process{stack.MySQL.Process, stack.Redis.Process}
	for _, role := range []rig.Role{rig.Stock, rig.Order, rig.Orchestrator} {
		victims = append(victims, stack.Process(role).Process)
	}
	for _, victim := range victims {
		crowds[0].Await(2)
		victim.Kill()
		before := logged()
		for _, s := range sales { // calls that fail at once, beside the background work that retries
			_, _ = s.Send(victim.Name)
			_, _ = stack.Operator.Audit(t.Context(), s.ID)
			_, _ = stack.Operator.As(stack.PaymentToken).Audit(t.Context(), s.ID)
		}
		sales[0].Eventually(func(c *assert.CollectT) { require.Greater(c, logged(), before) })
		require.NoError(t, victim.Start(t.Context()))
	}
	for _, crowd := range crowds {
		crowd.Stop()
	}

	secrets := secretsOf(t, stack)
	secrets["a buyer's token"] = stack.Token("li")[:30] // the header, which they all share
	for _, s := range sales {
		s.Clean()
		for _, gid := range s.Orders.Column("SELECT DISTINCT gid FROM orders WHERE sale_id = ?", s.ID) {
			secrets["the credential of "+gid] = secret.Pair{Current: stack.BranchSecret}.Sign(gid)
		}
	}
	assertLogsHoldNone(t, stack, secrets)
}
