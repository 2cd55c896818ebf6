package store

import (
	"slices"

	"gorm.io/gorm"

	"seckill/internal/batch"
	"seckill/internal/sqldb"
	"seckill/stock-svc/stockapi"
)

// MariaDB turns an IN list of 1,000 values or more into a subquery, which may scan the table.
const keysPerStatement = 300

const holdColumns = "sale_id, buyer, id, variant, quantity, state, reason, hash, gid, at, refunded, written_off, returned"

// insertHolds writes a row for each purchase. Failed rows give way to rows that exist; others collide with them.
func insertHolds(tx *gorm.DB, gid string, purchases batch.Batch, state stockapi.State, reasons batch.Refusal) error {
	insert := sqldb.Insert{
		Table: "holds", Columns: []string{"sale_id", "buyer", "id", "quantity", "state", "hash", "gid", "at"}, Optional: []string{"variant", "reason"},
	}
	if state == stockapi.Failed {
		insert.OnDuplicate = "id = id"
	}
	values := make([]any, 0, insert.Width()*purchases.Len())
	var stateName, writer any = string(state), gid // Each conversion to any allocates, so what rows share is converted once.
	for _, lot := range purchases {
		var sale, variant any = lot.Terms.Sale, lot.Terms.Variant
		for _, p := range lot.Purchases {
			values = append(values, sale, p.Buyer, p.ID, int64(p.Quantity), stateName, p.Hash, writer, lot.AdmittedAt(&p), variant, reasons[p.ID])
		}
	}
	return insert.Exec(tx, values)
}

// byKeys calls run for each chunk of keys, with a condition that selects them and its arguments.
func byKeys(keys []stockapi.Key, run func(condition string, args []any) error) error {
	for chunk := range slices.Chunk(keys, keysPerStatement) {
		args := make([]any, 0, 3*len(chunk)+1)
		for _, key := range chunk {
			args = append(args, key.SaleID, key.Buyer, key.ID)
		}
		condition := "(sale_id, buyer, id) IN (" + sqldb.Tuples(len(chunk), 3) + ")"
		if len(chunk) == 1 {
			condition = "sale_id = ? AND buyer = ? AND id = ?" // MariaDB uses no index for a list of one row in an UPDATE
		}
		if err := run(condition, args); err != nil {
			return err
		}
	}
	return nil
}

func findHolds(tx *gorm.DB, keys []stockapi.Key, suffix string, suffixArgs ...any) (holds []stockapi.Hold, err error) {
	err = byKeys(keys, func(condition string, args []any) error {
		query := "SELECT " + holdColumns + " FROM holds FORCE INDEX (PRIMARY) WHERE " + condition + " " + suffix
		return scanHolds(tx, query, append(args, suffixArgs...), func(hold stockapi.Hold) error {
			holds = append(holds, hold)
			return nil
		})
	})
	return holds, err
}

// scanHolds reads rows without GORM's reflection: a rebuild reads millions.
func scanHolds(tx *gorm.DB, query string, args []any, each func(stockapi.Hold) error) error {
	rows, err := tx.Statement.ConnPool.QueryContext(tx.Statement.Context, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	var h stockapi.Hold
	fields := []any{&h.SaleID, &h.Buyer, &h.ID, &h.Variant, &h.Quantity, (*string)(&h.State), &h.Reason, &h.Hash, &h.GID, &h.At, &h.Refunded, &h.WrittenOff, &h.Returned}
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		if err := each(h); err != nil {
			return err
		}
	}
	return rows.Err()
}

func setState(tx *gorm.DB, keys []stockapi.Key, state stockapi.State, only string, onlyArgs ...any) error {
	return updateHolds(tx, keys, "state = ?", []any{string(state)}, only, onlyArgs...)
}

// updateHolds changes those of the holds that meet the condition only.
func updateHolds(tx *gorm.DB, keys []stockapi.Key, set string, setArgs []any, only string, onlyArgs ...any) error {
	return byKeys(keys, func(condition string, args []any) error {
		statement := "UPDATE holds FORCE INDEX (PRIMARY) SET " + set + " WHERE " + condition + " AND " + only
		_, err := sqldb.ExecBulk(tx, statement, slices.Concat(setArgs, args, onlyArgs)...)
		return err
	})
}

func deleteHolds(tx *gorm.DB, keys []stockapi.Key) error {
	return byKeys(keys, func(condition string, args []any) error {
		_, err := sqldb.ExecBulk(tx, "DELETE holds FROM holds FORCE INDEX (PRIMARY) WHERE "+condition, args...)
		return err
	})
}

func keysOf(holds []stockapi.Hold) []stockapi.Key {
	keys := make([]stockapi.Key, len(holds))
	for i, hold := range holds {
		keys[i] = hold.Key
	}
	return keys
}
