package barrier

import (
	"context"
	"errors"
	"net/http"

	"gorm.io/gorm"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/sqldb"
)

// message is a two-phase message. Its sender commits a local transaction, and DTM then repeats the
// message until each receiver has taken it. Nothing is ever undone, so a receiver's refusal is not final.
type message struct{}

func (message) deliver(ctx context.Context, guard *Guard, call Delivery, branch boundBranch) (barrierapi.Reply, error) {
	if call.Op != barrierapi.Action {
		return barrierapi.Reply{}, call.errUnknownOp()
	}
	return barrierapi.Reply{}, guard.once(ctx, call, branch.do)
}

// sending is the sender's own row, under the names that DTM gives it.
func sending(gid string, op barrierapi.Op) Delivery {
	return Delivery{GID: gid, Pattern: Message, BranchID: "00", Op: op}
}

// Sender returns the local transaction of a message, for flow.Message. The message is sent if and only
// if work commits. Work may return Refuse, and runs at most once in effect for a gid.
func (g *Guard) Sender(work func(tx *gorm.DB) error) func(ctx context.Context, gid string) error {
	return func(ctx context.Context, gid string) error { return g.do(ctx, sending(gid, barrierapi.Check), work) }
}

// CheckHandler answers DTM's question about a sender that has not submitted its message in time:
// did its local transaction commit? If it has not, the answer also makes sure that it never will.
func (g *Guard) CheckHandler() http.Handler {
	return Serve(g, func(ctx context.Context, call Call[struct{}]) (reply barrierapi.Reply, _ error) {
		if call.Op != barrierapi.Check {
			return reply, call.errUnknownOp()
		}
		var past history
		err := sqldb.Transact(ctx, g.db, func(tx *gorm.DB) (err error) {
			if _, err = insertRow(tx, sending(call.GID, barrierapi.Rollback), barrierapi.Check); err == nil {
				past, err = historyOf(tx, sending(call.GID, barrierapi.Check))
			}
			return err
		})
		switch {
		case err != nil:
			return reply, err
		case past.undone:
			return reply, errNotSent
		}
		return reply, past.verdict()
	})
}

var errNotSent = errors.New(barrierapi.NotSent)
