package orders

import (
	"context"
	"errors"

	"gorm.io/gorm"

	"seckill/internal/page"
	"seckill/order-svc/orderapi"
)

// Get reads one order. Unless a buyer asks, it comes with its payments.
func (s *Store) Get(ctx context.Context, ref orderapi.Ref) (orderapi.Order, error) {
	db := s.db.WithContext(ctx)
	found, err := find(db, ref)
	if err != nil || ref.Buyer != "" {
		return found.wire(), err
	}
	whole := found.wire()
	err = db.Table("payments FORCE INDEX (by_order)").Where("order_id = ?", ref.ID).
		Order("seq").Limit(page.MaxLimit).Find(&whole.Payments).Error
	return whole, err
}

func find(db *gorm.DB, ref orderapi.Ref) (found order, err error) {
	err = db.Where("id = ?", ref.ID).Take(&found).Error
	hidden := found.Status == orderapi.Pending || ref.Buyer != "" && found.Buyer != ref.Buyer
	if errors.Is(err, gorm.ErrRecordNotFound) || err == nil && hidden {
		return order{}, errNoOrder
	}
	return found, err
}

// Existing returns those of the ids that have a visible order.
func (s *Store) Existing(ctx context.Context, ids []string) (found []string, err error) {
	err = ordersBy(s.db.WithContext(ctx), "by_id").Where("id IN ? AND status <> ?", ids, orderapi.Pending).Pluck("id", &found).Error
	return found, err
}

// Lines sends all of a sale's orders. One statement reads from one snapshot.
func (s *Store) Lines(ctx context.Context, sale string, send func(orderapi.Line) error) error {
	return eachLine(ordersBy(s.db.WithContext(ctx), "by_sale").Where("sale_id = ?", sale).Order("buyer, id"), send)
}

func eachLine(query *gorm.DB, send func(orderapi.Line) error) error {
	rows, err := query.Select("id, sale_id, buyer, quantity, status, write_off, owed, gid, paid_at IS NOT NULL, " +
		"IF(status = 'refunded', quantity, 0), IF(write_off, quantity, 0)").Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	var line orderapi.Line
	for rows.Next() {
		if err := rows.Scan(&line.ID, &line.SaleID, &line.Buyer, &line.Quantity, &line.Status, &line.WriteOff, &line.Undelivered, &line.GID,
			&line.WasPaid, &line.RefundedQuantity, &line.WrittenOffQuantity); err != nil {
			return err
		}
		if err := send(line); err != nil {
			return err
		}
	}
	return rows.Err()
}
