// Package bank is the textbook case of a global transaction: a transfer from the east bank to the west
// bank, each with a database of its own. It is written once for every pattern of the library, and
// for a control with no pattern. The comparison, the experiments and the tests all use it.
package bank

import (
	"gorm.io/gorm"

	barrier "seckill/barrier-sql"
)

// Pattern is a way to make a transfer.
type Pattern string

// The patterns. Plain is the control: two local transactions, with no coordinator and no barrier.
const (
	Plain   Pattern = "plain"
	Saga    Pattern = "saga"
	TCC     Pattern = "tcc"
	XA      Pattern = "xa"
	AT      Pattern = "at"
	Message Pattern = "message"
)

// Patterns lists them all, the control first.
var Patterns = []Pattern{Plain, Saga, TCC, XA, AT, Message}

// Side is one of the two banks.
type Side int

// East pays, and West is paid.
const (
	East Side = iota
	West
)

func (s Side) String() string { return [...]string{"east", "west"}[s] }

// Transfer moves money between the accounts that the two banks have under one number.
type Transfer struct {
	// ID is also the transaction's gid.
	ID      string
	Pattern Pattern
	Account int
	Amount  int64
	// Unwanted makes the west bank refuse. In a message, only the sender can, so then the east bank does.
	Unwanted bool
}

// Account is a row of a bank. Each pattern has accounts of its own, so several can run at once and be judged apart.
type Account struct {
	Pattern Pattern `gorm:"primaryKey;size:9"`
	ID      int     `gorm:"primaryKey;autoIncrement:false"`
	Balance int64
	// Frozen is the part of the balance that undecided TCCs have reserved.
	Frozen int64
}

// Booking is a bank's record of a transfer.
type Booking struct {
	ID      string  `gorm:"primaryKey;size:40"`
	Pattern Pattern `gorm:"size:9"`
	Account int
}

var (
	errUnwanted          = barrier.Refuse("unwanted")
	errInsufficientFunds = barrier.Refuse("insufficient_funds")
)

// operation is a bank's local work. Each one changes the account last, to keep that row locked for the shortest time.
type operation func(tx *gorm.DB, t Transfer) error

func debit(tx *gorm.DB, t Transfer) error {
	if err := book(tx, t); err != nil {
		return err
	}
	return ifCovered(tx, t, "balance", gorm.Expr("balance - ?", t.Amount))
}

func credit(tx *gorm.DB, t Transfer) error {
	if err := accept(tx, t); err != nil {
		return err
	}
	if err := book(tx, t); err != nil {
		return err
	}
	return add(tx, t, t.Amount)
}

func refund(tx *gorm.DB, t Transfer) error { return unbook(tx, t, t.Amount) }

func takeBack(tx *gorm.DB, t Transfer) error { return unbook(tx, t, -t.Amount) }

// freeze, debitFrozen and unfreeze are the east bank's TCC. The balance changes only after the decision.
func freeze(tx *gorm.DB, t Transfer) error {
	return ifCovered(tx, t, "frozen", gorm.Expr("frozen + ?", t.Amount))
}

func debitFrozen(tx *gorm.DB, t Transfer) error {
	if err := book(tx, t); err != nil {
		return err
	}
	return account(tx, t).Updates(map[string]any{"balance": gorm.Expr("balance - ?", t.Amount), "frozen": gorm.Expr("frozen - ?", t.Amount)}).Error
}

func unfreeze(tx *gorm.DB, t Transfer) error {
	return account(tx, t).Update("frozen", gorm.Expr("frozen - ?", t.Amount)).Error
}

// accept is the west bank's try. Money that comes in needs no reserving, so its cancel has nothing to do.
func accept(_ *gorm.DB, t Transfer) error {
	if t.Unwanted {
		return errUnwanted
	}
	return nil
}

func nothing(*gorm.DB, Transfer) error { return nil }

func account(tx *gorm.DB, t Transfer) *gorm.DB {
	return tx.Model(&Account{}).Where("pattern = ? AND id = ?", t.Pattern, t.Account)
}

func add(tx *gorm.DB, t Transfer, amount int64) error {
	return account(tx, t).Update("balance", gorm.Expr("balance + ?", amount)).Error
}

// ifCovered sets a column if the account can pay for the transfer, and otherwise refuses.
func ifCovered(tx *gorm.DB, t Transfer, column string, value any) error {
	changed := account(tx, t).Where("balance - frozen >= ?", t.Amount).Update(column, value)
	if changed.Error == nil && changed.RowsAffected == 0 {
		return errInsufficientFunds
	}
	return changed.Error
}

func book(tx *gorm.DB, t Transfer) error {
	return tx.Create(&Booking{ID: t.ID, Pattern: t.Pattern, Account: t.Account}).Error
}

func unbook(tx *gorm.DB, t Transfer, amount int64) error {
	if err := tx.Delete(&Booking{ID: t.ID}).Error; err != nil {
		return err
	}
	return add(tx, t, amount)
}
