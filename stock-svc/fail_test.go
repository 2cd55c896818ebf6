package stocksvc_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/stock-svc/stockapi"
)

func TestAFailureFromBeforeASnapshotsEpochCannotLandAfterIt(t *testing.T) {
	s := newStock(t, batch.Saga, 10)
	early := s.batch("a")
	for row, err := range stockapi.Snapshot.Call(t.Context(), s.client, stockapi.SnapshotQuery{Sale: s.sale.ID, Epoch: 7}) {
		require.NoError(t, err)
		s.sale = *row.Sale
	}
	reasons := batch.Refusal{"a": "sold_out", "b": "sold_out"}
	call(s, stockapi.Fail, stockapi.Failure{GID: "early", Batch: early, Reasons: reasons})
	call(s, stockapi.Fail, stockapi.Failure{GID: "mixed", Batch: append(early, s.batch("b")...), Reasons: reasons})
	assert.Equal(t, "10/10 b:failed", s.rows())
}
