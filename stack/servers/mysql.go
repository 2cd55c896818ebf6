package servers

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"seckill/stack/process"
	"seckill/stack/statefile"
)

// accounts runs at every start, before the server takes connections. It leaves no account without a password.
//
//go:embed accounts.sql
var accounts string

// MySQL is a private MariaDB or Oracle MySQL server.
type MySQL struct {
	*process.Process
	Admin Admin

	port int
}

// StartMySQL starts a server in options.Dir, installing its data directory the first time, and waits until it is ready.
func StartMySQL(ctx context.Context, options Options) (*MySQL, error) {
	program, err := findMySQL(ctx, options)
	if err != nil {
		return nil, err
	}
	home, err := openHome(options)
	if err != nil {
		return nil, err
	}
	if err := program.install(ctx, home); err != nil {
		return nil, explainConfinement(err, program.path, home.dir)
	}
	if err := statefile.Write(home.file("accounts.sql"), fmt.Sprintf(accounts, home.password)); err != nil {
		return nil, err
	}
	admin := adminAt(statefile.Loopback(home.port), home.password)
	server := &MySQL{Admin: admin, port: home.port, Process: &process.Process{
		Name: "MySQL", Path: program.path, Dir: home.dir, Log: home.file("log"), Supervised: true,
		Ready: func(ctx context.Context) error { return admin.Exec(ctx, "DO 1") },
		Args: append(program.args(home.file("data")),
			"--bind-address=127.0.0.1", "--port="+strconv.Itoa(home.port), "--init-file="+home.file("accounts.sql"),
			"--socket=socket", // relative to the data directory, because a socket's path may have only 107 bytes
			"--pid-file="+home.file("pid"), "--skip-name-resolve", "--local-infile=0", "--max-connections=2000",
			"--innodb-flush-log-at-trx-commit=1", "--skip-log-bin", "--performance-schema=OFF",
			"--character-set-server=utf8mb4", "--max-allowed-packet=64M",
		),
	}}
	server.Args = append(server.Args, options.Args...)
	if err := server.Start(ctx); err != nil {
		return nil, explainConfinement(err, program.path, home.dir)
	}
	return server, nil
}

type mysqlProgram struct {
	path    string
	mariaDB bool
	small   bool
}

func findMySQL(ctx context.Context, options Options) (program mysqlProgram, err error) {
	names := []string{"mariadbd", "mysqld"}
	if options.MySQLProgram != "" {
		names = []string{options.MySQLProgram}
	}
	path, err := process.Find("mariadb-server", names...)
	if err != nil {
		return program, err
	}
	version, err := exec.CommandContext(ctx, path, "--no-defaults", "--version").CombinedOutput()
	if err != nil {
		return program, fmt.Errorf("run %s: %w: %s", path, err, version)
	}
	return mysqlProgram{path: path, mariaDB: strings.Contains(string(version), "MariaDB"), small: options.Small}, nil
}

// args returns what installing and serving have in common.
func (p mysqlProgram) args(data string) []string {
	pool, redo := "1G", "512M"
	if p.small {
		pool, redo = "256M", "64M"
	}
	// A starting server deletes every temporary table in its tmpdir, also those of other servers in /tmp.
	args := []string{"--no-defaults", "--datadir=" + data, "--tmpdir=.", "--innodb-buffer-pool-size=" + pool}
	if p.small {
		args = append(args, "--innodb-file-per-table=OFF") // tables are made and dropped much faster
	}
	if os.Geteuid() == 0 {
		args = append(args, "--user=root")
	}
	if p.mariaDB {
		return append(args, "--innodb-log-file-size="+redo)
	}
	// MySQL before 8.0.30 does not know the first flag, and a build without the X plugin does not know the second.
	return append(args, "--loose-innodb-redo-log-capacity="+redo, "--loose-mysqlx=OFF")
}

// install makes the data directory under another name first, so that an interrupted install leaves nothing half made.
func (p mysqlProgram) install(ctx context.Context, home home) error {
	if _, err := os.Stat(home.file("data")); err == nil {
		return nil
	}
	// The installer of a run that was killed may still be writing, so each attempt has a folder of its own.
	fresh := filepath.Join("install", statefile.NewSecret()[:8])
	if err := os.MkdirAll(home.file(fresh), 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(home.file("install"))
	installer := &process.Process{Name: "the MySQL installer", Path: p.path, Dir: home.dir, Log: home.file("log")}
	if p.mariaDB {
		script, err := process.Find("mariadb-server", "mariadb-install-db", filepath.Join(filepath.Dir(p.path), "../bin/mariadb-install-db"))
		if err != nil {
			return err
		}
		// The script splits its arguments at spaces, so it gets a relative path.
		installer.Path = script
		installer.Args = slices.Concat(p.args("./"+fresh), []string{"--skip-test-db", "--skip-name-resolve", "--auth-root-socket-user=root"})
	} else {
		installer.Args = append(p.args(home.file(fresh)), "--initialize-insecure")
	}
	if err := installer.Run(ctx); err != nil {
		return err
	}
	return os.Rename(home.file(fresh), home.file("data"))
}
