package ops_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

// runbook runs the bash blocks of docs/runbook.md against a stack.
type runbook struct {
	t                                    *testing.T
	stack                                *rig.Rig
	dir                                  string
	function, backup, load, repair, open string
}

func openRunbook(t *testing.T, stack *rig.Rig) runbook {
	t.Helper()
	text, err := os.ReadFile("../../docs/runbook.md")
	require.NoError(t, err)
	blocks := regexp.MustCompile("(?s)```bash\n(.*?)```").FindAllStringSubmatch(string(text), -1)
	require.Len(t, blocks, 5)
	return runbook{t, stack, t.TempDir(), blocks[0][1], blocks[1][1], blocks[2][1], blocks[3][1], blocks[4][1]}
}

func (r runbook) run(commands string) string {
	r.t.Helper()
	shell := exec.CommandContext(r.t.Context(), "bash", "-e", "-o", "pipefail", "-c", r.function+commands)
	shell.Dir, shell.Env = r.dir, append(r.stack.Env(), "PATH="+filepath.Dir(stacktest.Binary(r.t))+":"+os.Getenv("PATH"))
	output, err := shell.CombinedOutput()
	require.NoError(r.t, err, "%s", output)
	return string(output)
}

// restore leaves out the lines that load the dumps in skip, and runs beforeStart while the roles are down.
func (r runbook) restore(beforeStart func(), skip ...string) {
	r.t.Helper()
	load := r.load
	for _, dump := range skip {
		load = regexp.MustCompile("(?m)^.*< "+dump+".sql$").ReplaceAllString(load, "")
	}
	r.stack.Process(rig.API).Kill()
	r.run(load)
	beforeStart()
	require.NoError(r.t, r.stack.Process(rig.API).Start(r.t.Context()))
	r.run(r.repair)
}

const orderStatuses = "SELECT CONCAT(id, ' ', status) FROM orders WHERE sale_id = ? AND status <> 'pending'"

func TestBackupTakenInARushRestoresToAConsistentSale(t *testing.T) {
	t.Parallel()
	stack := stacktest.Stack(t, rig.Options{})
	book := openRunbook(t, stack)
	sales, crowds := map[batch.Mode]saletest.Sale{}, map[batch.Mode]*saletest.Crowd{}
	for _, mode := range saletest.Modes {
		sales[mode] = saletest.New(t, stack, mode, 100_000)
		crowds[mode] = sales[mode].Rush(4)
	}
	rushOn := func() {
		for _, crowd := range crowds {
			crowd.Await(15)
		}
	}
	for command := range strings.Lines(book.backup) {
		rushOn() // so that the dumps do disagree
		book.run(command)
	}
	rushOn()
	late := map[batch.Mode]string{}
	for mode, crowd := range crowds {
		require.Empty(t, crowd.Stop())
		late[mode] = sales[mode].Buy("late")
	}

	dumped := map[batch.Mode][]string{}
	book.restore(func() {
		for mode, s := range sales {
			dumped[mode] = s.Orders.Column(orderStatuses, s.ID)
			require.Greater(t, len(dumped[mode]), len(s.Stock.Column("SELECT id FROM holds WHERE sale_id = ?", s.ID)))
		}
	})
	book.run(book.open)
	for mode, s := range sales {
		report := s.Audit()
		assert.True(t, report.Consistent, "%+v", report.Problems)
		assert.Subset(t, s.Orders.Column(orderStatuses, s.ID), dumped[mode])
		writtenOff := s.Orders.Column("SELECT id FROM orders WHERE sale_id = ? AND write_off", s.ID)
		assert.EqualValues(t, 100_000-len(writtenOff), report.Total)
		s.AgreeAsTheyAre()

		_, err := stack.Buyer(s.ID+"late").Purchase(t.Context(), s.ID, late[mode], 0)
		assert.ErrorContains(t, err, "not_found", "the gate must not vouch for an order that is gone")
		assert.Equal(t, late[mode], s.Buy("late"))
		s.Clean()
	}
}

func TestOneDatabaseRestoredAloneCatchesUpWithTheOthers(t *testing.T) {
	t.Parallel()
	stack := stacktest.Stack(t, rig.Options{})
	book := openRunbook(t, stack)
	s := saletest.New(t, stack, batch.TCC, 10)
	paysLater, cancelsLater := s.Buy("pays later"), s.Buy("cancels later")
	book.run(book.backup)
	paid := []string{s.Pay(paysLater), s.Pay(s.Buy("new, pays"))}
	s.Buy("new")
	_, err := stack.Operator.CancelAny(t.Context(), cancelsLater)
	require.NoError(t, err)
	s.Clean()
	orders := s.Orders.Column(orderStatuses, s.ID)
	caughtUp := func() {
		t.Helper()
		book.run(book.open)
		assert.EqualValues(t, 7, s.Clean().Available)
		assert.ElementsMatch(t, orders, s.Orders.Column(orderStatuses, s.ID))
		s.Agree(s.ID, 3)
	}

	book.restore(func() {}, "order", "dtm")
	caughtUp()

	repair := book.repair
	book.repair = "seckill audit --repair " + s.ID + " || true" // it cannot end clean before the payments are back
	book.restore(func() { s.Orders.Change("UPDATE orders SET pay_by = NOW() + INTERVAL 1 DAY WHERE status = 'unpaid'") }, "stock", "dtm")
	for _, id := range paid {
		s.Pay(id)
	}
	_, err = stack.Operator.CancelAny(t.Context(), cancelsLater)
	require.NoError(t, err)
	book.repair = repair
	book.run(repair)
	caughtUp()

	book.restore(func() {
		dtm := books.Connect(t, stack.DTMDSN)
		for _, table := range dtm.Column("SHOW TABLES") {
			dtm.Change("DROP TABLE " + table)
		}
	}, "stock", "order", "dtm")
	caughtUp()
}
