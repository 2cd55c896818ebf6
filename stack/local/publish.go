package local

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"seckill/stack/settings"
	"seckill/stack/statefile"
)

const publishedFile = "settings.json"

// readyLock is held while the stack serves. Unlike a marker file, it is gone after kill -9.
func readyLock(dir string) *flock.Flock { return flock.New(filepath.Join(dir, "ready.lock")) }

// Publish makes variables readable through Running.
func (d *Dir) Publish(variables map[string]string) error {
	text, err := json.MarshalIndent(variables, "", "  ")
	if err != nil {
		return err
	}
	if err := statefile.Write(filepath.Join(d.path, publishedFile), string(text)); err != nil {
		return err
	}
	return d.ready.Lock()
}

// Withdraw makes Running fail again.
func (d *Dir) Withdraw() { _ = d.ready.Unlock() }

// Running returns the variables of the stack that serves from dir, and fails unless one is ready.
func Running(dir string) (map[string]string, error) {
	lock := readyLock(dir)
	defer lock.Close()
	free, err := lock.TryRLock()
	if free || errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no stack is ready in %s: start one with `seckill serve`, or name its directory with --dir", dir)
	}
	if err != nil {
		return nil, err
	}
	return published(dir)
}

// ForgetOwnAddresses unsets the addresses that came from this directory's last run. After
// `eval "$(seckill env)"`, a restart in the same shell would otherwise take them for outside servers.
func ForgetOwnAddresses(s *settings.Settings) {
	last, _ := published(s.Dir)
	for variable := range settings.Variables(&s.Addresses) {
		if *variable.Text == last[variable.Name] {
			*variable.Text = ""
		}
	}
}

func published(dir string) (variables map[string]string, err error) {
	text, err := os.ReadFile(filepath.Join(dir, publishedFile))
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &variables)
	return variables, err
}
