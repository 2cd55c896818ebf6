// Package shared holds what is too slow to make for each test: a pair of servers and the seckill binary.
package shared

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"seckill/stack/servers"
)

// These variables pass one process's fixtures to the test processes under it.
const (
	mysqlVariable  = "STACKTEST_MYSQL"
	redisVariable  = "STACKTEST_REDIS"
	binaryVariable = "STACKTEST_BINARY"
)

// Fixtures takes each fixture from the environment, or else makes it when it is first asked for.
type Fixtures struct {
	Servers func() (servers.Addresses, error)
	Binary  func() (string, error)

	race                 bool
	serverDir, binaryDir string
	pair                 *servers.Pair
}

// New makes nothing yet. With race, the binary is built with the race detector.
func New(race bool) *Fixtures {
	f := &Fixtures{race: race}
	f.Servers, f.Binary = sync.OnceValues(f.startServers), sync.OnceValues(f.build)
	return f
}

// Environment makes all fixtures, and returns the variables that share them.
func (f *Fixtures) Environment() ([]string, error) {
	binary, err := f.Binary()
	if err != nil {
		return nil, err
	}
	found, err := f.Servers()
	return []string{binaryVariable + "=" + binary, mysqlVariable + "=" + string(found.MySQL), redisVariable + "=" + found.RedisURL}, err
}

// Close throws away whatever was made.
func (f *Fixtures) Close() {
	if f.pair != nil {
		f.pair.Kill()
	}
	_ = os.RemoveAll(f.serverDir)
	_ = os.RemoveAll(f.binaryDir)
}

func (f *Fixtures) startServers() (found servers.Addresses, err error) {
	if admin := os.Getenv(mysqlVariable); admin != "" {
		return servers.Addresses{MySQL: servers.Admin(admin), RedisURL: os.Getenv(redisVariable)}, nil
	}
	if f.serverDir, err = os.MkdirTemp("", "seckill-test-servers-"); err != nil {
		return found, err
	}
	if f.pair, err = servers.Start(context.Background(), servers.Options{Dir: f.serverDir, Small: true}); err != nil {
		return found, err
	}
	return f.pair.Addresses(), nil
}

func (f *Fixtures) build() (path string, err error) {
	if path = os.Getenv(binaryVariable); path != "" {
		return path, nil
	}
	if f.binaryDir, err = os.MkdirTemp("", "seckill-test-binary-"); err != nil {
		return "", err
	}
	path = filepath.Join(f.binaryDir, "seckill")
	// Leaving out debug information halves the time to link; stack traces and profiles keep their names.
	output, err := exec.CommandContext(context.Background(), "go", "build", "-buildvcs=false", "-ldflags=-w", fmt.Sprint("-race=", f.race), "-o", path, "seckill/cmd/seckill").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("build seckill: %w\n%s", err, output)
	}
	return path, nil
}
