package experiments_test

import (
	"context"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"seckill/internal/batch"
	"seckill/lab/experiments"
	"seckill/lab/stage"
	"seckill/stack/servers"
	"seckill/stack/stacktest"
)

// The experiments mostly wait for timeouts, so more of them run at once than t.Parallel would allow.
const atOnce = 4

func TestMain(m *testing.M) { stacktest.Main(m) }

func options(t *testing.T, out io.Writer) experiments.Options {
	t.Helper()
	redis, _ := stacktest.Redis(t)
	return experiments.Options{Out: out, Binary: stacktest.Binary(t), Servers: &servers.Addresses{MySQL: stacktest.Admin(t), RedisURL: redis}}
}

func TestEveryExperimentGoesAsPredicted(t *testing.T) {
	var running errgroup.Group
	running.SetLimit(atOnce)
	for _, experiment := range slices.Backward(experiments.All) { // the broker's is near the end, and by far the slowest
		for _, mode := range experiment.Modes() {
			running.Go(func() error {
				t.Run(experiment.Name+"/"+string(mode), func(t *testing.T) {
					given := options(t, t.Output())
					given.Mode = mode
					require.NoError(t, experiment.Run(t.Context(), given))
				})
				return nil
			})
		}
	}
	require.NoError(t, running.Wait())
}

func TestAWrongPredictionFails(t *testing.T) {
	t.Parallel()
	wrong := experiments.Experiment{Story: func(s *stage.Stage) {
		s.Sell(1)
		s.Buy("ann").Outcome()
		s.ExpectUnits(s.End(), 0, 0)
	}}
	var out strings.Builder
	require.ErrorIs(t, wrong.Run(t.Context(), options(t, &out)), experiments.ErrNotAsPredicted)
	assert.Contains(t, out.String(), "✗ units: 1 taken from the stock, 1 in orders")
}

// steps hands each write to the test, and waits until it has been taken.
type steps chan string

func (s steps) Write(text []byte) (int, error) {
	s <- string(text)
	return len(text), nil
}

func (s steps) skipTo(wanted string) (step string) {
	for step = range s {
		if strings.Contains(step, wanted) {
			break
		}
	}
	return step
}

func TestStepWaitsForEnterAndKeepLeavesTheConsoleUp(t *testing.T) {
	t.Parallel()
	commit, err := experiments.Find("commit")
	require.NoError(t, err)
	shown := make(steps)
	in, keyboard := io.Pipe()
	given := options(t, shown)
	given.Step, given.Keep, given.In = true, true, in
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	ended := make(chan error, 1)
	go func() {
		defer close(shown)
		ended <- commit.Run(ctx, given)
	}()

	shown.skipTo("Press Enter")
	for _, step := range []string{"Ann buys a unit", "Before", "buy a unit"} {
		_, err = io.WriteString(keyboard, "\n")
		require.NoError(t, err)
		assert.Contains(t, <-shown, step)
	}
	require.NoError(t, keyboard.Close())

	page := regexp.MustCompile(`http://\S+/transactions/\S+`).FindString(shown.skipTo("Console"))
	response, err := http.Get(page)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	assert.Equal(t, "/login", response.Request.URL.Path)
	interrupt()
	require.NoError(t, <-ended)
}

func TestAnExperimentWithOneModeRefusesTheOther(t *testing.T) {
	timeout, err := experiments.Find("tcc-timeout")
	require.NoError(t, err)
	assert.ErrorContains(t, timeout.Run(t.Context(), experiments.Options{Mode: batch.Saga}), "runs only with --mode tcc, because our sagas have no timeout")
}

func TestTheGuideLeadsThroughEveryExperiment(t *testing.T) {
	guide, err := os.ReadFile("../../docs/lab.md")
	require.NoError(t, err)
	var names []string
	for _, experiment := range experiments.All {
		names = append(names, experiment.Name)
	}
	for _, fault := range experiments.Faults {
		names = append(names, fault.Name)
	}
	for _, call := range experiments.Targets {
		names = append(names, call.Name)
	}
	for _, name := range names {
		assert.True(t, strings.Contains(string(guide), "`"+name+"`"), "docs/lab.md does not name %s", name) //nolint:testifylint // Contains would print the guide
	}
}
