package stacktest

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARaceInAProgramThatATestStartsIsReported(t *testing.T) {
	if !RaceDetectorIsOn() {
		t.Skip("it needs -race")
	}
	t.Setenv("GORACE", "")
	report, err := watchRaces()
	require.NoError(t, err)
	output, _ := exec.CommandContext(t.Context(), "go", "run", "-race", "testdata/race.go").CombinedOutput()
	require.ErrorContains(t, report(), "WARNING: DATA RACE", "%s", output)
}
