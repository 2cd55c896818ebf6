package orders

import (
	"context"
	"database/sql"

	"gorm.io/gorm"

	"seckill/internal/crowd"
	"seckill/internal/rpc"
	"seckill/order-svc/orderapi"
)

// Get reads orders by their ids. Unless a buyer asks, an order comes with its payments and refunds.
func (s *Store) Get(ctx context.Context, refs []orderapi.Ref) ([]rpc.Verdict[orderapi.Order], error) {
	ids, onlyBuyers := make([]string, len(refs)), true
	for i, ref := range refs {
		ids[i], onlyBuyers = ref.ID, onlyBuyers && ref.Buyer != ""
	}
	var accounts map[string]*account
	readAccounts := func(db *gorm.DB) error {
		found, _, err := readOrders(ordersBy(db, "by_id").Where("id IN ?", ids))
		if accounts = accountsOf(found); err != nil || onlyBuyers || len(found) == 0 {
			return err
		}
		return readMoney(db, accounts)
	}
	var err error
	if onlyBuyers {
		err = readAccounts(s.db.WithContext(crowd.Mark(ctx)))
	} else {
		err = s.db.WithContext(ctx).Transaction(readAccounts, oneSnapshot)
	}
	if err != nil {
		return nil, err
	}
	verdicts := make([]rpc.Verdict[orderapi.Order], len(refs))
	for i, ref := range refs {
		verdicts[i].Out, verdicts[i].Err = accounts[ref.ID].shownTo(ref.Buyer)
	}
	return verdicts, nil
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
	const columns = "id, sale_id, variant, buyer, quantity, status, refunded_quantity, written_off_quantity, returned_quantity, " +
		"paid_at IS NOT NULL, write_off, owed, gid"
	var line orderapi.Line
	return eachRow(query, columns, func(rows *sql.Rows) error {
		err := rows.Scan(&line.ID, &line.SaleID, &line.Variant, &line.Buyer, &line.Quantity, (*string)(&line.Status),
			&line.RefundedQuantity, &line.WrittenOffQuantity, &line.ReturnedQuantity, &line.WasPaid, &line.WriteOff, &line.Undelivered, &line.GID)
		if err != nil {
			return err
		}
		return send(line)
	})
}

func readLines(query *gorm.DB) (lines []orderapi.Line, err error) {
	err = eachLine(query, func(line orderapi.Line) error {
		lines = append(lines, line)
		return nil
	})
	return lines, err
}
