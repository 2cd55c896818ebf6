package orders

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/internal/sqldb"
	"seckill/order-svc/internal/events"
	"seckill/order-svc/orderapi"
)

const maxListedErasures = 1000

var errInUse = problem.New(problem.Conflict, "the buyer has a queued purchase or an unpaid order; erase them once that has ended")

func hasOrder(db *gorm.DB, buyer, condition string, args ...any) (bool, error) {
	var first []string
	err := ordersBy(db, "by_buyer").Where("buyer = ?", buyer).Where(condition, args...).Limit(1).Pluck("id", &first).Error
	return len(first) > 0, err
}

// BeginErasure stores the pseudonym before anything is renamed, so that a crash cannot leave a buyer under two.
func (s *Store) BeginErasure(ctx context.Context, request orderapi.ErasureRequest) (erasure orderapi.Erasure, err error) {
	err = sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error {
		erasure = orderapi.Erasure{Buyer: request.Buyer, Pseudonym: "erased-" + strings.ToLower(rand.Text())}
		inserted := tx.Clauses(clause.Insert{Modifier: "IGNORE"}).Create(&erasure)
		if inserted.Error != nil || inserted.RowsAffected == 0 {
			return cmp.Or(inserted.Error, tx.Where("buyer = ?", request.Buyer).Take(&erasure).Error)
		}
		if unpaid, err := hasOrder(tx, request.Buyer, "filed_as = 'unpaid'"); err != nil || unpaid || request.HasQueued {
			return cmp.Or[error](err, errInUse)
		}
		return events.Record(tx, orderapi.EventBuyerErased, request.Cause, map[string]string{"pseudonym": erasure.Pseudonym})
	})
	return erasure, err
}

// ListErasures lists the erasures that are under way, oldest first.
func (s *Store) ListErasures(ctx context.Context, _ rpc.None) (erasures []orderapi.Erasure, err error) {
	err = s.db.WithContext(ctx).Order("created_at").Limit(maxListedErasures).Find(&erasures).Error
	return erasures, err
}

// IsAtRest reports whether no hold of a buyer is about to move.
func (s *Store) IsAtRest(ctx context.Context, buyer string) (bool, error) {
	moving, err := hasOrder(s.db.WithContext(ctx), buyer, "owed OR status IN ('pending', 'unpaid')")
	return !moving, err
}

// RenameOrders marks the orders as undelivered. If one was refunded after its hold got the pseudonym, the relay has missed that hold.
func (s *Store) RenameOrders(ctx context.Context, renaming orderapi.Renaming) (rpc.None, error) {
	return rpc.None{}, sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error {
		renamed := ordersBy(tx, "by_id").Where("id IN ? AND buyer = ?", renaming.IDs, renaming.Buyer).Updates(map[string]any{
			"buyer": renaming.Pseudonym, "address_id": "", "metadata": nil, "owed": gorm.Expr("status NOT IN ('pending', 'unpaid')"),
		})
		count := func() *gorm.DB {
			return tx.Table("buyer_units").Where("sale_id = ? AND buyer = ?", renaming.Sale, renaming.Buyer)
		}
		var limits []int
		if err := cmp.Or(renamed.Error, count().Pluck("max_units", &limits).Error); err != nil || len(limits) == 0 {
			return err
		}
		if _, err := recount(tx, orderapi.Buyers{Sale: renaming.Sale, Limit: limits[0], Buyers: []string{renaming.Buyer, renaming.Pseudonym}}); err != nil {
			return err
		}
		return count().Where("units = 0").Delete(nil).Error
	})
}

// EndErasure deletes an erasure's row, once no earlier order has the buyer's id.
func (s *Store) EndErasure(ctx context.Context, erasure orderapi.Erasure) (bool, error) {
	db := s.db.WithContext(ctx)
	row := func() *gorm.DB {
		return db.Table("erasures").Where("buyer = ? AND pseudonym = ?", erasure.Buyer, erasure.Pseudonym)
	}
	if left, err := hasOrder(db, erasure.Buyer, "created_at <= (?)", row().Select("created_at")); err != nil || left {
		return false, err
	}
	return true, row().Delete(nil).Error
}
