package console_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	barrier "seckill/barrier-sql"
	"seckill/barrier-sql/barrierapi"
	"seckill/internal/sqldb"
	"seckill/orchestrator/flow"
	"seckill/stack/stacktest"
)

type counter struct{ ID, N int }

// bank is another team's service on the same DTM. Its branch lowers a counter, and refuses to lower it by 0.
type bank struct {
	db     *gorm.DB
	guard  *barrier.Guard
	flows  *flow.Client
	branch flow.Branch[int]
}

func (w world) newBank() bank {
	t, secret := w.t, newID()
	db, err := sqldb.Open(stacktest.Database(t))
	require.NoError(t, err)
	t.Cleanup(func() { _ = sqldb.Close(db) })
	require.NoError(t, db.Exec("CREATE TABLE counters (id INT PRIMARY KEY, n INT NOT NULL) SELECT 1 AS id, 10 AS n").Error)
	b := bank{db: db, flows: flow.New(flow.Config{DTM: w.DTM, BranchSecret: secret})}
	b.guard, err = barrier.New(t.Context(), db, secret)
	require.NoError(t, err)
	stop, err := b.guard.EnableGlobal(t.Context(), b.flows)
	require.NoError(t, err)
	t.Cleanup(stop)
	b.branch = flow.Branch[int]{Name: "debit", URL: listen(t, barrier.Handler(b.guard, barrier.Branch[int]{Do: func(tx *gorm.DB, call barrier.Call[int]) error {
		if call.Payload == 0 {
			return barrier.Refuse("nothing to take")
		}
		return tx.Model(&counter{ID: 1}).Update("n", gorm.Expr("n - ?", call.Payload)).Error
	}}))}
	return b
}

func TestXAATAndMessagesReadAsTheyRan(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	b := w.newBank()
	global := func(pattern barrierapi.Pattern, amount int) []string {
		gid := newID()
		_, err := b.flows.Global(t.Context(), gid, pattern, func(ctx context.Context) error { return b.branch.Call(ctx, amount) })
		require.NoError(t, err)
		require.Regexp(t, "Type +"+string(pattern)+"\n", w.succeeds("tx", "show", gid))
		return w.steps(gid)
	}
	require.Equal(t, []string{"debit prepare: succeeded", "debit commit: succeeded", "debit rollback: not run"}, global(flow.XA, 1))
	require.Equal(t, []string{"debit prepare: refused", "debit commit: not run", "debit rollback: succeeded"}, global(flow.XA, 0))
	require.Equal(t, []string{"debit try: succeeded", "debit confirm: succeeded", "debit cancel: not run"}, global(flow.AT, 1))

	for verdict, want := range map[bool][]string{
		true:  {"sender local transaction: succeeded", "debit action: succeeded"},
		false: {"sender local transaction: refused", "debit action: not run"},
	} {
		gid := newID()
		sender := flow.Sender{CheckURL: listen(t, b.guard.CheckHandler()), Commit: b.guard.Sender(func(*gorm.DB) error {
			if verdict {
				return nil
			}
			return barrier.Refuse("no")
		})}
		_, err := b.flows.Run(t.Context(), gid, flow.Message(sender, b.branch.With(1)))
		require.NoError(t, err)
		require.Equal(t, want, w.steps(gid))
		require.NotContains(t, w.visitor().get("/transactions/"+gid).text, "stopped")
	}
}

func TestADirtyRowShowsAsStuckWithBothValues(t *testing.T) {
	t.Parallel()
	w, gid := newWorld(t), newID()
	b, v := w.newBank(), w.visitor()
	ctx, cancel := context.WithCancel(t.Context())
	var caller sync.WaitGroup
	defer caller.Wait()
	defer cancel()
	caller.Go(func() {
		_, _ = b.flows.Global(ctx, gid, flow.AT, func(ctx context.Context) error {
			return errors.Join(b.branch.Call(ctx, 1), b.db.Exec("UPDATE counters SET n = 50").Error, errors.New("the next step failed"))
		})
	})
	eventually(t, func() bool { return strings.Contains(v.get("/transactions/"+gid).text, "dirty row") })
	const both = `dirty row .* of counters: n is "50", and the transaction left "9"`
	require.Regexp(t, gid+" aborting stuck .* Type at .*debit: cancel branch 01 retrying .*"+both, v.get("/transactions/"+gid).text)
	require.Regexp(t, `(?s)aborting \(stuck\).*`+both, w.succeeds("tx", "show", gid))
	require.NoError(t, b.db.Exec("UPDATE counters SET n = 9").Error)
	eventually(t, func() bool { return slices.Contains(w.steps(gid), "debit cancel: succeeded") })
}

func TestAnotherSystemsTCCAndWorkflowClaimOnlyWhatDTMKnows(t *testing.T) {
	t.Parallel()
	w, tcc, workflow := newWorld(t), newID(), newID()
	service := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	host := strings.TrimPrefix(service, "http://")
	w.tellDTM("prepare", fields{"gid": tcc, "trans_type": "tcc", "wait_result": true})
	w.tellDTM("registerBranch", fields{"gid": tcc, "trans_type": "tcc", "branch_id": "01", "confirm": service + "/confirm", "cancel": service + "/cancel"})
	w.tellDTM("abort", fields{"gid": tcc, "trans_type": "tcc"}) // without a reason, as some of DTM's clients do
	require.Equal(t, []string{host + " try: unknown", host + "/confirm confirm: not run", host + "/cancel cancel: succeeded"}, w.steps(tcc))
	require.NotContains(t, w.visitor().get("/transactions/"+tcc).text, "stopped")

	w.tellDTM("prepareWorkflow", fields{"gid": workflow, "trans_type": "workflow", "custom_data": `{"name":"ship"}`, "retry_interval": 3600})
	for _, step := range [][3]string{{"01", "action", "succeed"}, {"02", "action", "failed"}, {"01", "rollback", "succeed"}} {
		w.tellDTM("registerBranch", fields{"gid": workflow, "trans_type": "workflow", "branch_id": step[0], "op": step[1], "status": step[2]})
	}
	require.Equal(t, []string{"ship action: succeeded", "ship action: refused", "ship rollback: succeeded"}, w.steps(workflow))
}
