// Package statefile makes secrets and ports once, and finds them again after a restart.
// Each is a file of its own, which only its owner can read.
package statefile

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// NewSecret returns 260 random bits as letters and digits, which need no quoting in a URL, a DSN or SQL.
func NewSecret() string { return strings.ToLower(rand.Text() + rand.Text()) }

// Secret returns the secret in the file at path, which it writes if it is missing.
func Secret(path string) (string, error) {
	return value(path, func() (string, error) { return NewSecret(), nil })
}

// Write replaces the file at path in one step.
func Write(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(text), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

func value(path string, create func() (string, error)) (string, error) {
	kept, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.TrimSpace(string(kept)), err
	}
	created, err := create()
	if err != nil {
		return "", err
	}
	return created, Write(path, created+"\n")
}
