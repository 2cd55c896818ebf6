package experiments

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/dtm-labs/client/dtmcli"
	"gorm.io/gorm"

	"seckill/barrier-sql/barrierapi"
	"seckill/internal/batch"
	_ "seckill/internal/dtmlog" // dtmcli logs through it
	"seckill/internal/salebranch"
	"seckill/internal/sqldb"
	"seckill/lab/screen"
	"seckill/lab/stage"
	"seckill/stack/rig"
)

// This file holds the unsafe designs that the experiments start from. `seckill serve` can reach none of them.

// withoutBarrier runs every call that arrives, each in a local transaction.
func withoutBarrier(db *gorm.DB, branch salebranch.Branch) salebranch.Runner {
	return func(ctx context.Context, call salebranch.Call) (barrierapi.Reply, error) {
		return barrierapi.Reply{}, sqldb.Transact(ctx, db, func(tx *gorm.DB) error { return run(tx, branch, call) })
	}
}

// withTextbookBarrier is DTM's barrier as it comes: a refusal rolls back its barrier row too, and a skipped call is a success.
func withTextbookBarrier(db *gorm.DB, branch salebranch.Branch) salebranch.Runner {
	return func(ctx context.Context, call salebranch.Call) (barrierapi.Reply, error) {
		tx := db.WithContext(ctx).Begin(sqldb.ReadCommitted)
		if tx.Error != nil {
			return barrierapi.Reply{}, tx.Error
		}
		guard := dtmcli.BranchBarrier{TransType: string(call.Pattern), Gid: call.GID, BranchID: call.BranchID, Op: string(call.Op), DBType: dtmcli.DBTypeMysql, BarrierTableName: "barrier"}
		return barrierapi.Reply{}, guard.Call(tx.Statement.ConnPool.(*sql.Tx), func(*sql.Tx) error { return run(tx, branch, call) })
	}
}

func run(tx *gorm.DB, branch salebranch.Branch, call salebranch.Call) error {
	work := map[barrierapi.Op]salebranch.Work{"action": branch.Do, "try": branch.Do, "confirm": branch.Confirm, "compensate": branch.Undo, "cancel": branch.Undo}[call.Op]
	if work == nil {
		return nil
	}
	return work(tx, call)
}

// counter is the stock branch of most tutorials: it only counts. The real one also keeps a row for
// each purchase, a second defence that would hide what the barrier does about repeats and early undos.
var counter = salebranch.Branch{Do: add(-1), Undo: add(+1)}

func add(sign int) salebranch.Work {
	return func(tx *gorm.DB, call salebranch.Call) error {
		for lot, purchase := range call.Payload.All() {
			err := tx.Table("sales").Where("id = ?", lot.Terms.Sale).Update("available", gorm.Expr("available + ?", sign*purchase.Quantity)).Error
			if sqldb.IsCheckViolation(err) {
				return batch.Refusal{}
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}

// redisShop trusts a number in Redis, and writes an order for whoever that number lets through.
type redisShop struct{ s *stage.Stage }

func (r redisShop) key() string { return r.s.Rig.RedisPrefix + ":naive:" + r.s.Sale() }

func (r redisShop) set(units int64) {
	r.s.Check(r.s.Redis.Set(r.s.Context(), r.key(), units, 0).Err())
	r.s.Line("shop", "Redis", fmt.Sprint("SET stock ", units), screen.Plain, "")
}

func (r redisShop) get(buyer string) int64 {
	left, err := r.s.Redis.Get(r.s.Context(), r.key()).Int64()
	r.s.Check(err)
	r.s.Line("shop", "Redis", "GET stock ("+buyer+")", screen.Plain, fmt.Sprint(left))
	return left
}

// take lowers the number, and returns what is left.
func (r redisShop) take(buyer string) int64 {
	left, err := r.s.Redis.Decr(r.s.Context(), r.key()).Result()
	r.s.Check(err)
	r.s.Line("shop", "Redis", "DECR stock ("+buyer+")", screen.Plain, fmt.Sprint(left))
	return left
}

func (r redisShop) order(buyer string) { r.s.Plain(buyer).Call(rig.Order, "action") }

// sell is the safe way to use the number, for as long as the number is right.
func (r redisShop) sell(buyer string) {
	if r.take(buyer) >= 0 {
		r.order(buyer)
	}
}
