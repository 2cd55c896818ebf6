package barrier

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"seckill/internal/loop"
)

// finishXA sends a second phase. It is certain of the result only on the connection that prepared the branch.
func (g *global) finishXA(ctx context.Context, statement string, call Delivery) (certain bool, err error) {
	xid := g.xid(call)
	held, found := g.held.LoadAndDelete(xid)
	if !found {
		_, err = g.pool.ExecContext(ctx, statement+xid)
		return false, err
	}
	conn := held.(*sql.Conn)
	err = execAll(ctx, conn, statement+xid)
	g.free(conn, err == nil)
	return err == nil, err
}

// letGo closes the connection of a prepared branch, which the server keeps for any other connection to finish.
func (g *global) letGo(xid string) {
	if held, found := g.held.LoadAndDelete(xid); found {
		g.free(held.(*sql.Conn), false)
	}
}

func (g *global) free(conn *sql.Conn, clean bool) {
	release(conn, clean)
	<-g.xaSlots
}

func execAll(ctx context.Context, conn *sql.Conn, statements ...string) error {
	for _, statement := range statements {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// untilDone repeats a second phase for as long as another instance may hold its branch. After that DTM repeats it.
func untilDone(ctx context.Context, try func() error) error {
	for deadline := time.Now().Add(xaBarTime + 2*xaHoldTime); ; {
		err := try()
		if err == nil || errors.Is(err, ErrIrreversible) || errors.Is(err, errBadCall) || time.Now().After(deadline) || loop.Sleep(ctx, xaPause) != nil {
			return err
		}
	}
}
