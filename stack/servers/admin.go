package servers

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/go-sql-driver/mysql"
)

// Admin is the DSN of a MySQL account that may create databases and users.
type Admin string

func adminAt(address, password string) Admin {
	return Admin(fmt.Sprintf("admin:%s@tcp(%s)/", password, address))
}

// CreateDatabase makes a database and a user of the same name who can reach no other, unless they exist.
// It returns that user's DSN. Name and password must be letters, digits and underscores.
func (a Admin) CreateDatabase(ctx context.Context, name, password string) (string, error) {
	config, err := mysql.ParseDSN(string(a))
	if err != nil {
		return "", err
	}
	err = a.Exec(ctx,
		fmt.Sprintf("CREATE DATABASE IF NOT EXISTS `%s`", name),
		fmt.Sprintf("CREATE USER IF NOT EXISTS '%s'@'127.0.0.1' IDENTIFIED BY '%s'", name, password),
		fmt.Sprintf("GRANT ALL ON `%[1]s`.* TO '%[1]s'@'127.0.0.1'", name))
	if err != nil {
		return "", fmt.Errorf("create database %s: %w", name, err)
	}
	config.User, config.Passwd, config.DBName = name, password, name
	return config.FormatDSN(), nil
}

// Exec runs statements in turn.
func (a Admin) Exec(ctx context.Context, statements ...string) error {
	db, err := sql.Open("mysql", string(a))
	if err != nil {
		return err
	}
	defer db.Close()
	for _, statement := range statements {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// Value runs a query that has one row and one column.
func (a Admin) Value(ctx context.Context, query string, args ...any) (value string, err error) {
	db, err := sql.Open("mysql", string(a))
	if err != nil {
		return "", err
	}
	defer db.Close()
	err = db.QueryRowContext(ctx, query, args...).Scan(&value)
	return value, err
}
