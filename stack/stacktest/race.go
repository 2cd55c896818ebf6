package stacktest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
)

// RaceDetectorIsOn reports whether the tests were built with -race.
func RaceDetectorIsOn() bool {
	info, found := debug.ReadBuildInfo()
	return found && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// watchRaces has each program that we start write its data races to a file, and returns a function that reports them.
// Their exit status would not tell, since tests kill most of them.
func watchRaces() (report func() error, err error) {
	dir, err := os.MkdirTemp("", "seckill-test-races-")
	if err != nil {
		return nil, err
	}
	report = func() (found error) {
		defer os.RemoveAll(dir)
		files, _ := filepath.Glob(filepath.Join(dir, "*"))
		for _, file := range files {
			text, err := os.ReadFile(file)
			found = errors.Join(found, err, fmt.Errorf("FAIL: a program that the tests started has a data race:\n%s", text))
		}
		return found
	}
	// Without the second option, each command would sleep for a second before it exits.
	return report, os.Setenv("GORACE", fmt.Sprintf("log_path=%q atexit_sleep_ms=0", filepath.Join(dir, "race")))
}
