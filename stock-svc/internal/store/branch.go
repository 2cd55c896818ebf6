package store

import (
	"gorm.io/gorm"

	"seckill/barrier-sql"
	"seckill/internal/salebranch"
	"seckill/internal/sqldb"
	"seckill/stock-svc/stockapi"
)

// Hold takes the batch's units: held in a saga, frozen in a TCC.
func Hold(tx *gorm.DB, call salebranch.Call) error {
	state := stockapi.Held
	if call.Pattern == barrier.TCC {
		state = stockapi.Frozen
	}
	// The holds go in first, so that the sale's row, which every batch wants, is locked for the shortest time.
	err := insertHolds(tx, call.GID, call.Payload, state, nil)
	if sqldb.IsDuplicate(err) {
		return refuseDuplicates(tx, call.Payload)
	}
	if err != nil {
		return err
	}
	if err := tx.Exec("SAVEPOINT untaken").Error; err != nil {
		return err
	}
	if allTaken, err := take(tx, call.Payload); allTaken || err != nil {
		return err
	}
	if err := tx.Exec("ROLLBACK TO SAVEPOINT untaken").Error; err != nil {
		return err
	}
	return refuseExcess(tx, call.Payload)
}

// ConfirmHold turns frozen holds into held ones. It leaves the others alone: DTM confirms the
// orders first, so one of them may have been paid or cancelled already.
func ConfirmHold(tx *gorm.DB, call salebranch.Call) error {
	return setState(tx, stockapi.Keys(call.Payload), stockapi.Held, "state = 'frozen' AND gid = ?", call.GID)
}

// UndoHold gives back what this gid took. It leaves no row, so the purchases can run again under another gid.
func UndoHold(tx *gorm.DB, call salebranch.Call) error {
	holds, err := findHolds(tx, stockapi.Keys(call.Payload), "AND "+unsold+" AND gid = ? FOR UPDATE", call.GID)
	if err != nil {
		return err
	}
	if err := deleteHolds(tx, keysOf(holds)); err != nil {
		return err
	}
	freed := freedUnits{}
	for _, hold := range holds {
		freed.add(hold, hold.LiveUnits(), 0)
	}
	return freed.giveBack(tx)
}
