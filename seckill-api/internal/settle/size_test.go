package settle_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/seckill-api/internal/gate"
)

func TestABatchWhoseTermsOutgrowDTMsColumnIsHalved(t *testing.T) {
	eachMode(t, func(t *testing.T, f *fixture) {
		const sales = 120
		for n, opened := 0, 0; opened < sales; n++ {
			if sale := fmt.Sprintf("%d-%s", n, strings.Repeat("s", 58)); gate.ShardOf(sale) == gate.ShardOf(f.sale) {
				f.open(sale, f.mode)
				f.admit(sale, strings.Repeat("b", 120)+"<<<<<<<<")
				opened++
			}
		}
		sealed := f.seal("li")
		require.Len(t, sealed.Batch, sales+1)
		require.Greater(t, len(jsonx.Marshal(sealed.Batch)), 65_535)
		f.settle(sealed)
		assert.Len(t, f.Orders.Column("SELECT id FROM orders"), sales+1)
		assert.Equal(t, []string{sealed.GID + ".a", sealed.GID + ".b"}, f.Stock.Column("SELECT DISTINCT gid FROM holds ORDER BY gid"))
	}, batch.Saga)
}
