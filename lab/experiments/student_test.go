package experiments_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/batch"
	"seckill/lab/experiments"
	"seckill/lab/stage"
	"seckill/stack/rig"
	"seckill/stack/stacktest"
)

func outputOf(t *testing.T, name string) string {
	t.Helper()
	experiment, err := experiments.Find(name)
	require.NoError(t, err)
	var out strings.Builder
	require.NoError(t, experiment.Run(t.Context(), options(t, &out)), out.String())
	return out.String()
}

func TestTheFirstRollbackNeedsOnlyDTMAndTheTwoServices(t *testing.T) {
	t.Parallel()
	out := outputOf(t, "order-refuses")
	assert.Contains(t, out, "compensate: give back (ann)")
	assert.NotRegexp(t, `Redis|gate|settler|barrier|repeat`, out)
}

func TestWordsAreDefinedOnceWhereTheyFirstAppearAndDamageGetsNoTick(t *testing.T) {
	t.Parallel()
	out := outputOf(t, "duplicate")
	for _, word := range []string{"barrier", "settler", "DTM", "T1", "hold"} {
		assert.Equal(t, 1, strings.Count(out, "? "+word+": "), "definitions of %s in\n%s", word, out)
	}
	assert.Regexp(t, `(?m)^.*settler → DTM.*\n(.*\n){0,4}? +\? settler: `, out)
	assert.Contains(t, out, "! DAMAGE")
	assert.NotRegexp(t, `✓.*DAMAGE`, out)
}

// Each call gets one fault, and the faults take turns. Set SECKILL_TEST_EVERY_INJECTION to try every pair.
func TestAnInjectedFaultChangesNoOutcome(t *testing.T) {
	t.Parallel()
	all := experiments.Experiment{Stack: rig.Options{Apart: true}, Story: func(s *stage.Stage) {
		for i, call := range experiments.Targets {
			for j, fault := range experiments.Faults {
				if i%len(experiments.Faults) != j && os.Getenv("SECKILL_TEST_EVERY_INJECTION") == "" {
					continue
				}
				one, err := experiments.Inject(fault.Name, call.Name)
				require.NoError(t, err)
				s.Mode = cmp.Or(one.Only, batch.Saga)
				one.Story(s)
			}
		}
	}}
	require.NoError(t, all.Run(t.Context(), options(t, t.Output())))
}

func TestAnUnknownFaultOrCallIsRefusedWithTheChoices(t *testing.T) {
	_, err := experiments.Inject("loose-reply", "stock.try")
	require.ErrorContains(t, err, `no fault "loose-reply"; choose from lose-request, lose-reply`)
	_, err = experiments.Inject("lose-reply", "stock")
	require.ErrorContains(t, err, `no call "stock"; choose from dtm.submit, stock.action`)
}

func TestTheGuidesExperimentRunsInAModuleOfItsOwn(t *testing.T) {
	t.Parallel()
	guide, err := os.ReadFile("../../docs/lab.md")
	require.NoError(t, err)
	blocks := regexp.MustCompile("(?s)## Write an experiment.*?```go\n(.*?)```.*?```sh\n(.*?)```").FindStringSubmatch(string(guide))
	require.Len(t, blocks, 3)
	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)
	shell := exec.CommandContext(t.Context(), "sh", "-ec", strings.ReplaceAll(blocks[2], "$CHECKOUT/bin/seckill", stacktest.Binary(t)))
	shell.Dir, shell.Env = t.TempDir(), append(os.Environ(), "CHECKOUT="+checkout)
	require.NoError(t, os.WriteFile(filepath.Join(shell.Dir, "main.go"), []byte(blocks[1]), 0o600))
	output, err := shell.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "As predicted")
}
