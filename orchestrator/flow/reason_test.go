package flow

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/barrier-sql/barrierapi"
	"seckill/orchestrator/dtmapi"
)

func FuzzNoTextTurnsAFailureIntoARefusalOrBack(f *testing.F) {
	f.Add("stock", "sold_out")
	f.Add(`a" answered 409: `, `step "b" answered 409: refused: no`)
	f.Add(strings.Repeat("\x00", maxNameBytes), strings.Repeat("é", 900))
	f.Add("http://a:b@c/?d", "Timeout")
	f.Fuzz(func(t *testing.T, name, text string) {
		explain := func(reason string) Outcome {
			return twoPhase{}.explain(record{Transaction: dtmapi.Transaction{RollbackReason: reason}})
		}
		explain(text)
		require.Equal(t, Interrupted, explain(rollbackReason(errors.New(text))).Result)
		if (Step{Name: name, URL: "http://host"}).check() != nil {
			return
		}
		failed := explain(rollbackReason(&stepError{step: name, err: errors.New(text)}))
		refused := explain(rollbackReason(&stepError{step: name, err: barrierapi.Refusal{"": text}}))
		require.Equal(t, []any{Interrupted, name, Refused, name}, []any{failed.Result, failed.Step, refused.Result, refused.Step})
	})
}
