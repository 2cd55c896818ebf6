package barrier_test

import (
	"errors"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	barrier "seckill/barrier-sql"
	"seckill/barrier-sql/barrierapi"
)

func FuzzAShortReasonSurvivesTheBodyOfA409(f *testing.F) {
	for _, seed := range []string{"", "sold_out", "refused: refused: ", "é\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, reason string) {
		require.NotNil(t, barrierapi.ParseRefusal(reason))
		refusal, _ := errors.AsType[barrierapi.Refusal](barrier.Refuse(reason))
		if len(reason) <= 300 && utf8.ValidString(reason) {
			require.Equal(t, reason, barrierapi.ParseRefusal(refusal.Error()).Reason())
		}
	})
}
