// Package servetest runs `seckill serve` for the tests of another module, such as the examples. It builds
// the program from the checkout that the module requires, and brings few dependencies with it.
package servetest

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/go-sql-driver/mysql" // for Database

	"seckill/stack/process"
)

// Stack is a running `seckill serve` in local mode, with its private MariaDB and Redis.
type Stack struct {
	tb          testing.TB
	binary, dir string
}

// Start runs `seckill serve` with further flags until the test ends. It sets the
// variables that `seckill env` prints for that time, so the test cannot be parallel.
func Start(tb testing.TB, flags ...string) Stack {
	tb.Helper()
	s := Stack{tb: tb, binary: os.Getenv("STACKTEST_BINARY"), dir: tb.TempDir()}
	if s.binary == "" {
		s.binary = filepath.Join(tb.TempDir(), "seckill")
		checkout := s.output("go", "list", "-m", "-f", "{{.Dir}}", "seckill")
		s.output("go", "build", "-C", checkout, "-buildvcs=false", "-ldflags=-w", "-o", s.binary, "./cmd/seckill")
	}
	// The shell may have the variables of another stack, which a test must leave alone.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "SECKILL_") {
			tb.Setenv(name, "")
			s.check(os.Unsetenv(name))
		}
	}
	tb.Setenv("SECKILL_DIR", s.dir)
	server := &process.Process{
		Name: "seckill", Path: s.binary, Args: slices.Concat([]string{"serve", "--port", "0"}, flags), Log: filepath.Join(tb.TempDir(), "log"),
		Ready: func(ctx context.Context) error { return exec.CommandContext(ctx, s.binary, "env").Run() },
	}
	s.check(server.Start(tb.Context()))
	tb.Cleanup(func() {
		if err := server.Stop(); err != nil || tb.Failed() {
			tb.Error(err, server.LogTail())
		}
	})
	for line := range strings.Lines(s.Run("env")) {
		name, value, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		tb.Setenv(name, strings.Trim(value, "'"))
	}
	return s
}

// Run runs a seckill command against the stack, and returns what it printed.
func (s Stack) Run(args ...string) string {
	s.tb.Helper()
	return s.output(s.binary, args...)
}

// Database creates a database on the stack's MariaDB, and returns its DSN.
func (s Stack) Database(name string) string {
	s.tb.Helper()
	read := func(file string) string {
		text, err := os.ReadFile(filepath.Join(s.dir, "mysql", file))
		s.check(err)
		return strings.TrimSpace(string(text))
	}
	server := fmt.Sprintf("admin:%s@tcp(127.0.0.1:%s)/", read("password"), read("port"))
	s.Column(server, "CREATE DATABASE "+name)
	return server + name
}

// Column runs a statement on the database that dsn names, and returns the values of its one column.
func (s Stack) Column(dsn, statement string) (values []string) {
	s.tb.Helper()
	db, err := sql.Open("mysql", dsn)
	s.check(err)
	defer db.Close()
	rows, err := db.QueryContext(s.tb.Context(), statement)
	s.check(err)
	defer rows.Close()
	for rows.Next() {
		values = append(values, "")
		s.check(rows.Scan(&values[len(values)-1]))
	}
	s.check(rows.Err())
	return values
}

func (s Stack) output(program string, args ...string) string {
	s.tb.Helper()
	var complaints strings.Builder
	command := exec.CommandContext(s.tb.Context(), program, args...)
	command.Stderr = &complaints
	output, err := command.Output()
	if err != nil {
		s.tb.Fatalf("%s: %v\n%s", command, err, &complaints)
	}
	return strings.TrimSpace(string(output))
}

func (s Stack) check(err error) {
	s.tb.Helper()
	if err != nil {
		s.tb.Fatal(err)
	}
}
