package orchestrator

import (
	"bytes"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/orchestrator/dtmapi"
)

func TestErasuresOfOneTransactionAllTakeEffect(t *testing.T) {
	t.Parallel()
	f, gid, running := open(t), newGID(), newGID()
	erase := func(gid, name string) error {
		return f.dtm.EditPayloads(t.Context(), gid, name, func(payload []byte) []byte { return bytes.ReplaceAll(payload, []byte(name), []byte("-")) })
	}
	f.post(t, "submit", saga(gid, serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("op") == "action" && r.FormValue("branch_id") == "03" {
			http.Error(w, "not for bob", http.StatusConflict)
		}
	}), "ann bob cy di", "ann bob cy di", "bob di"))
	f.await(t, gid, dtmapi.Failed)
	var erasures sync.WaitGroup
	for _, name := range []string{"ann", "bob", "cy"} {
		erasures.Go(func() { assert.NoError(t, erase(gid, name)) })
	}
	erasures.Wait()
	detail, err := f.dtm.Query(t.Context(), gid)
	require.NoError(t, err)
	var payloads []string
	for _, op := range detail.Ops {
		payloads = append(payloads, string(op.Payload))
	}
	require.Equal(t, []string{"- - - di", "- - - di", "- - - di", "- - - di", "- di", "- di"}, payloads)
	failures, _, err := f.dtm.Failures(t.Context(), gid)
	require.NoError(t, err)
	require.Contains(t, detail.Transaction.RollbackReason, "not for *")
	require.Contains(t, failures[0].LastError, "not for *")

	require.Equal(t, http.StatusOK, f.post(t, "prepare", fields{"gid": running, "trans_type": "tcc"}))
	require.ErrorIs(t, erase(running, "ann"), dtmapi.ErrUnfinished)
	require.NoError(t, erase(newGID(), "ann"))
}
