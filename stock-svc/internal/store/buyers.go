package store

import (
	"context"
	_ "embed"
	"math"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"seckill/internal/draw"
	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/internal/sqldb"
	"seckill/stock-svc/stockapi"
)

//go:embed sql/rename_holds.sql
var renameHoldsSQL string

// SetBlock blocks a buyer or lifts their block.
func (s *Store) SetBlock(ctx context.Context, block stockapi.Block) (stockapi.Block, error) {
	block.Digest, block.At = stockapi.DigestOf(block.Buyer), time.Now().UTC().Truncate(time.Millisecond)
	if !block.Blocked {
		block.Buyer, block.Reason = "", ""
	}
	err := sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error {
		// The sequence keeps up with the clock, so that it goes on rising for the gates after a restore.
		if err := tx.Table("block_sequence").Where("TRUE").Update("seq", gorm.Expr("GREATEST(seq + 1, ?)", block.At.UnixMilli())).Error; err != nil {
			return err
		}
		if err := tx.Table("block_sequence").Pluck("seq", &block.Seq).Error; err != nil {
			return err
		}
		return tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(&block).Error
	})
	if err == nil && block.Blocked {
		// An offered entry is left to the gate, which either has admitted its purchase or will refuse it.
		_, err = s.loseEntries(ctx, block.Buyer)
	}
	return block, err
}

// loseEntries ends a buyer's open entries, except those with an offer. It returns the sales that they entered, and whether each has one.
func (s *Store) loseEntries(ctx context.Context, buyer string) (hasOffer map[string]bool, _ error) {
	var sales []string
	err := s.db.WithContext(ctx).Table("sales STRAIGHT_JOIN entries FORCE INDEX (PRIMARY) ON entries.sale_id = sales.id").
		Where("draw_at IS NOT NULL AND buyer = ?", buyer).Pluck("sales.id", &sales).Error
	hasOffer = map[string]bool{}
	for _, sale := range sales {
		if err != nil {
			break
		}
		_, err = s.change(ctx, sale, unannounced, stockapi.Author{}, func(tx *gorm.DB, row *saleRow) error {
			var offers int64
			err := tx.Table("offers").Where("sale_id = ? AND buyer = ?", sale, buyer).Count(&offers).Error
			if hasOffer[sale] = offers > 0; err != nil || offers > 0 {
				return err
			}
			return endEntries(tx, &row.Sale, []string{buyer}, draw.Lost)
		})
	}
	return hasOffer, err
}

// findBlocked picks the blocked ones among some buyers.
func findBlocked(tx *gorm.DB, buyers []string) (map[string]bool, error) {
	digests, buyerOf := make([]any, len(buyers)), make(map[string]string, len(buyers))
	for i, buyer := range buyers {
		digest := stockapi.DigestOf(buyer)
		digests[i], buyerOf[digest] = digest, buyer
	}
	var found []string
	err := tx.Table("blocks").Where("blocked AND digest IN ?", digests).Pluck("digest", &found).Error
	blocked := map[string]bool{}
	for _, digest := range found {
		blocked[buyerOf[digest]] = true
	}
	return blocked, err
}

// BlocksSince lists what a gate that has seen seq is missing.
func (s *Store) BlocksSince(ctx context.Context, seq int64) (blocks []stockapi.Block, err error) {
	err = s.db.WithContext(ctx).Select("digest, blocked, seq").Where("seq > ?", seq).Order("seq").Limit(stockapi.MaxBlockChanges).Find(&blocks).Error
	return blocks, err
}

// ListBlocks pages through the blocks that are in force.
func (s *Store) ListBlocks(ctx context.Context, request page.Request) (page.List[stockapi.Block], error) {
	before := int64(math.MaxInt64)
	if err := request.Position(&before); err != nil {
		return page.List[stockapi.Block]{}, err
	}
	var blocks []stockapi.Block
	err := s.db.WithContext(ctx).Where("blocked AND seq < ?", before).Order("seq DESC").Limit(request.Size() + 1).Find(&blocks).Error
	return page.Of(request, blocks, func(block stockapi.Block) any { return block.Seq }), err
}

// Erase takes a buyer's id, addresses and metadata out of the stock database. A block stays in force.
func (s *Store) Erase(ctx context.Context, erasure stockapi.Erasure) (map[string][]string, error) {
	entered, err := s.loseEntries(ctx, erasure.Buyer)
	if err != nil {
		return nil, err
	}
	err = sqldb.Transact(ctx, s.db, func(tx *gorm.DB) error {
		for sale, hasOffer := range entered {
			if hasOffer {
				return problem.New(problem.Conflict, "the buyer's entry in %s has won, and is becoming an order", sale)
			}
			err := tx.Table("entries").Where("sale_id = ? AND buyer = ? AND state <> ?", sale, erasure.Buyer, open).
				Updates(map[string]any{"buyer": erasure.Pseudonym, "address_id": "", "metadata": nil}).Error
			if err != nil {
				return err
			}
		}
		if err := tx.Exec(renameHoldsSQL, map[string]any{"buyer": erasure.Buyer, "pseudonym": erasure.Pseudonym}).Error; err != nil {
			return err
		}
		return tx.Table("blocks").Where("digest = ?", stockapi.DigestOf(erasure.Buyer)).Updates(map[string]any{"buyer": "", "reason": ""}).Error
	})
	var renamed []stockapi.Key
	if err == nil {
		err = s.db.WithContext(ctx).Raw(holdsOfBuyerSQL, erasure.Pseudonym).Scan(&renamed).Error
	}
	ids := map[string][]string{}
	for _, key := range renamed {
		ids[key.SaleID] = append(ids[key.SaleID], key.ID)
	}
	return ids, err
}

//go:embed sql/holds_of_buyer.sql
var holdsOfBuyerSQL string
