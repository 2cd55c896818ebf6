package preflight

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"seckill/internal/rpc"
	"seckill/internal/sqldb"
)

func checkMySQL(ctx context.Context, dsn string) error {
	// The driver's own complaint can quote a part of the password.
	if config, err := mysql.ParseDSN(dsn); err != nil || config.DBName == "" || !slices.Contains([]string{"tcp", "tcp4", "tcp6", "unix"}, config.Net) {
		return errors.New("not a DSN of the form user:password@tcp(host:3306)/database")
	}
	db, err := sqldb.Open(dsn)
	if err != nil {
		return err
	}
	defer sqldb.Close(db)
	ctx, cancel := context.WithTimeout(ctx, rpc.Timeout)
	defer cancel()
	var rows []struct {
		Name  string `gorm:"column:Variable_name"`
		Value string `gorm:"column:Value"`
	}
	err = db.WithContext(ctx).Raw(`SHOW VARIABLES WHERE Variable_name IN
		('version', 'innodb_flush_log_at_trx_commit', 'log_bin', 'sync_binlog', 'binlog_format', 'check_constraint_checks', 'read_only')`).Scan(&rows).Error
	if lostConnection(err) || errors.Is(err, mysql.ErrInvalidConn) {
		return noAnswer{err}
	}
	if err != nil {
		return err
	}
	variables := map[string]string{}
	for _, row := range rows {
		variables[row.Name] = row.Value
	}
	return judgeMySQL(variables)
}

func judgeMySQL(variables map[string]string) error {
	var problems []error
	refuse := func(name, want, otherwise string) {
		problems = append(problems, fmt.Errorf("the server has %s=%s, so %s; it must be %s", name, variables[name], otherwise, want))
	}
	// MariaDB's 3 syncs at commit too, and once more before it.
	if flush := variables["innodb_flush_log_at_trx_commit"]; flush != "1" && flush != "3" {
		refuse("innodb_flush_log_at_trx_commit", "1", "a crash can lose committed orders")
	}
	if variables["log_bin"] == "ON" && variables["sync_binlog"] != "1" {
		refuse("sync_binlog", "1", "crash recovery can undo commits that the binary log lost")
	}
	if variables["log_bin"] == "ON" && variables["binlog_format"] == "STATEMENT" {
		refuse("binlog_format", "ROW or MIXED", "it rejects writes at READ COMMITTED")
	}
	if variables["check_constraint_checks"] == "OFF" {
		refuse("check_constraint_checks", "ON", "it ignores the CHECK constraints that stop overselling")
	}
	if !supported(variables["version"]) {
		refuse("version", "at least MySQL 8.0.16 or MariaDB 10.6", "it lacks SKIP LOCKED, or ignores the CHECK constraints that stop overselling")
	}
	if variables["read_only"] == "ON" {
		refuse("read_only", "OFF", "it takes no orders")
	}
	return errors.Join(problems...)
}

func supported(version string) bool {
	number := make([]int, 3)
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &number[0], &number[1], &number[2])
	if strings.Contains(version, "MariaDB") {
		return slices.Compare(number, []int{10, 6, 0}) >= 0
	}
	return slices.Compare(number, []int{8, 0, 16}) >= 0
}

// databaseOf returns a DSN's server and database, or the DSN itself if it is not one.
func databaseOf(dsn string) string {
	config, err := mysql.ParseDSN(dsn)
	if err != nil {
		return dsn
	}
	return config.Addr + "/" + config.DBName
}

func lostConnection(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.EOF)
}
