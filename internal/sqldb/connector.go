package sqldb

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

// serverConnector asks each new connection which server it has reached. The first answer sizes the pools.
type serverConnector struct {
	driver.Connector
	pools *pools
	fit   sync.Once
	// primary names the latest server that took writes.
	primary atomic.Pointer[string]
}

// mysqlConnection is all that database/sql looks for in a connection of the MySQL driver.
type mysqlConnection interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.Pinger
	driver.SessionResetter
	driver.Validator
}

type serverConnection struct {
	mysqlConnection
	server    string
	connector *serverConnector
}

// ResetSession runs before each reuse. It ends a connection to an old primary as soon as this process has
// reached the new one. If not, a read could miss what the process has just written, and the feed would skip events.
func (c serverConnection) ResetSession(ctx context.Context) error {
	if primary := c.connector.primary.Load(); primary != nil && *primary != c.server {
		return driver.ErrBadConn
	}
	return c.mysqlConnection.ResetSession(ctx)
}

func (s *serverConnector) Connect(ctx context.Context) (driver.Conn, error) {
	connection, err := s.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	server, err := describe(ctx, connection.(driver.QueryerContext))
	if err != nil {
		return nil, errors.Join(err, connection.Close())
	}
	s.fit.Do(func() { s.pools.resize(min(max(server.maxConnections/serverShare, smallestPool), largestPool)) })
	if server.takesWrites {
		s.primary.Store(&server.name)
	}
	return serverConnection{connection.(mysqlConnection), server.name, s}, nil
}

type description struct {
	name           string
	maxConnections int
	takesWrites    bool
}

func describe(ctx context.Context, connection driver.QueryerContext) (server description, _ error) {
	rows, err := connection.QueryContext(ctx, "SELECT CONCAT_WS(' ', @@server_id, @@max_connections, CAST(@@read_only AS CHAR) IN ('0', 'OFF'))", nil)
	if err != nil {
		return server, err
	}
	defer rows.Close()
	row := make([]driver.Value, 1)
	if err := rows.Next(row); err != nil {
		return server, err
	}
	_, err = fmt.Sscan(fmt.Sprintf("%s", row[0]), &server.name, &server.maxConnections, &server.takesWrites)
	return server, err
}
