package bank

import (
	"cmp"
	"context"
	"database/sql"
	_ "embed"

	"gorm.io/gorm"

	"seckill/orchestrator/dtmapi"
)

//go:embed unlocked_accounts.sql
var unlockedAccountsSQL string

// Accounts picks some of a pattern's accounts, in either bank.
type Accounts struct {
	Pattern Pattern
	IDs     []int
}

// Sums adds up some accounts of one bank.
type Sums struct{ Balance, Frozen int64 }

// Sums is a plain read, which waits for no lock.
func (b *Bank) Sums(ctx context.Context, of Accounts) (sums Sums, err error) {
	err = b.DB.WithContext(ctx).Model(&Account{}).Where("pattern = ? AND id IN ?", of.Pattern, of.IDs).
		Select("SUM(balance) AS balance, SUM(frozen) AS frozen").Scan(&sums).Error
	return sums, err
}

// Locked counts the accounts that a writer would have to wait for at this moment.
func (b *Bank) Locked(ctx context.Context, of Accounts) (int, error) {
	var unlocked int
	err := b.DB.WithContext(ctx).Raw(unlockedAccountsSQL, of.Pattern, of.IDs).Scan(&unlocked).Error
	return len(of.IDs) - unlocked, err
}

// OpenXABranches lists the gids of the XA branches that are neither committed nor rolled back. Unlike XA RECOVER,
// it needs no privilege on the server. Each branch writes a row for itself, which until then only a dirty read can see.
func (b *Bank) OpenXABranches(ctx context.Context) (gids []string, err error) {
	var committed []string
	read := func(into *[]string, isolation sql.IsolationLevel) error {
		return b.DB.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
			return tx.Table("xa_branches").Pluck("gid", into).Error
		}, &sql.TxOptions{Isolation: isolation})
	}
	err = cmp.Or(read(&gids, sql.LevelReadUncommitted), read(&committed, sql.LevelReadCommitted))
	return without(gids, committed), err
}

// Pair is both banks, indexed by Side.
type Pair [2]*Bank

// Discrepancy is what is wrong with the banks' books. Its zero value means that they balance.
type Discrepancy struct {
	// Missing is the money that neither bank has, and Frozen the money that is still reserved.
	Missing, Frozen int64
	// HalfDone counts the transfers that only one bank has booked.
	HalfDone int
}

// Audit checks accounts that were each opened with the balance opening. No transfer may be under way.
func (p Pair) Audit(ctx context.Context, of Accounts, opening int64) (Discrepancy, error) {
	found := Discrepancy{Missing: 2 * opening * int64(len(of.IDs))}
	var booked [2][]string
	for side, b := range p {
		sums, err := b.Sums(ctx, of)
		err = cmp.Or(err, b.DB.WithContext(ctx).Model(&Booking{}).Where("pattern = ? AND account IN ?", of.Pattern, of.IDs).Pluck("id", &booked[side]).Error)
		if err != nil {
			return found, err
		}
		found.Missing, found.Frozen = found.Missing-sums.Balance, found.Frozen+sums.Frozen
	}
	found.HalfDone = len(without(booked[East], booked[West])) + len(without(booked[West], booked[East]))
	return found, nil
}

// AtRest reports whether no transaction is unfinished, and no global lock, undo log or XA branch remains.
func (p Pair) AtRest(ctx context.Context) (bool, error) {
	for _, status := range []dtmapi.Status{dtmapi.Prepared, dtmapi.Submitted, dtmapi.Aborting} {
		if page, err := p[East].config.DTM.List(ctx, dtmapi.Filter{Status: status, Limit: 1}); err != nil || len(page.Transactions) > 0 {
			return false, err
		}
	}
	for _, b := range p {
		var locks, images int64
		branches, err := b.OpenXABranches(ctx)
		err = cmp.Or(err, b.DB.WithContext(ctx).Table("global_locks").Count(&locks).Error, b.DB.WithContext(ctx).Table("undo_log").Count(&images).Error)
		if err != nil || len(branches) > 0 || locks > 0 || images > 0 {
			return false, err
		}
	}
	return true, nil
}

func without(all, some []string) (rest []string) {
	left := make(map[string]bool, len(some))
	for _, id := range some {
		left[id] = true
	}
	for _, id := range all {
		if !left[id] {
			rest = append(rest, id)
		}
	}
	return rest
}
