package console_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/console/inspect"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/seckill-api/shopapi"
	"seckill/stack/stacktest"
)

// run runs the seckill program with some input, and returns all that it prints.
func (w world) run(input string, args ...string) (string, error) {
	command := exec.CommandContext(w.t.Context(), stacktest.Binary(w.t), args...)
	command.Env, command.Dir, command.Stdin = w.Env(), w.t.TempDir(), strings.NewReader(input)
	output, err := command.CombinedOutput()
	return string(output), err
}

func (w world) succeeds(args ...string) string {
	w.t.Helper()
	output, err := w.run("", args...)
	require.NoError(w.t, err, output)
	return output
}

func (w world) fails(input string, args ...string) string {
	w.t.Helper()
	output, err := w.run(input, args...)
	require.Error(w.t, err, output)
	return output
}

func TestStuckTransactionIsHandledFromAShell(t *testing.T) {
	t.Parallel()
	w := newFaultyWorld(t)
	require.Equal(t, "No transactions.\n", w.succeeds("tx", "list"))
	require.JSONEq(t, `{"items": [], "next": null}`, w.succeeds("tx", "list", "--json"))
	sale := w.newSale(batch.TCC)
	gid, purchase := w.stick(sale, "li\x1b[2J")

	require.Regexp(t, gid+` +tcc +submitted \(stuck\) .* no reply: `, w.succeeds("tx", "list", "--status", "stuck", "--since", "1h"))
	shown := w.succeeds("tx", "show", gid)
	require.Regexp(t, `02 +order +confirm +retrying +\d+ +no reply: `, shown)
	require.Contains(t, shown, purchase.ID)
	require.NotContains(t, shown, "\x1b")
	var report inspect.Report
	require.NoError(t, jsonx.Unmarshal([]byte(w.succeeds("tx", "show", gid, "--json")), &report))
	require.Positive(t, *report.Attempts)
	require.NotNil(t, report.NextRetry)
	require.Equal(t, purchase.ID, report.Purchases[0].ID)

	require.Contains(t, w.succeeds("tx", "retry", gid), "now: 1")
	require.Contains(t, w.succeeds("tx", "retry", "--all", "--json"), `"retried"`)
	require.Contains(t, w.fails("", "tx", "retry"), "either a gid or --all")
	require.Contains(t, w.fails("", "tx", "show", "none"), "no transaction")
	for _, answer := range []string{"", "n\n"} {
		require.Regexp(t, `(?s)try of branch 01 \(stock\) has succeeded.*stay queued.*nothing was stopped`, w.fails(answer, "tx", "stop", gid))
	}
	output, err := w.run("yes\n", "tx", "stop", gid)
	require.NoError(t, err, output)
	require.Contains(t, output, "seckill audit "+sale+" --repair")
	require.Contains(t, w.fails("", "tx", "stop", gid, "--yes"), "already finished")
	require.Regexp(t, gid+` +tcc +stopped`, w.succeeds("tx", "list"))
	queued, err := w.Buyer("li\x1b[2J").Purchase(t.Context(), sale, purchase.ID, 0)
	require.NoError(t, err)
	require.Equal(t, shopapi.Queued, queued.Status)
}
