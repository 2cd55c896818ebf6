// Package staff keeps the names, roles and hashed tokens of a shop's staff.
package staff

import (
	"context"
	"embed"
	"errors"
	"net/http"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/internal/sqldb"
	"seckill/order-svc/internal/events"
	"seckill/order-svc/orderapi"
)

//go:embed migrations
var migrations embed.FS

var (
	errNameTaken = problem.New(problem.Conflict, "a member of staff has this name; to give them a new token or role, remove them first")
	errNoMember  = problem.New(problem.NotFound, "no member of staff has this name")
)

// Store answers orderapi's calls about staff.
type Store struct{ db *gorm.DB }

// row is a row of the staff table.
type row struct {
	orderapi.Member
	TokenHash string
}

func (row) TableName() string { return "staff" }

// Open migrates db.
func Open(ctx context.Context, db *gorm.DB) (*Store, error) {
	return &Store{db: db}, sqldb.Migrate(ctx, db, migrations, "staff_migrations")
}

// Serve adds the calls about staff to mux.
func (s *Store) Serve(mux *http.ServeMux) {
	orderapi.AddMember.Serve(mux, s.add)
	orderapi.RemoveMember.Serve(mux, s.remove)
	orderapi.ListStaff.Serve(mux, s.list)
	orderapi.FindMembers.Serve(mux, s.find)
}

func (s *Store) add(ctx context.Context, in orderapi.Admission) (orderapi.Member, error) {
	var added row
	err := s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		err := tx.Model(&row{}).Create(map[string]any{"name": in.Name, "role": in.Role, "token_hash": in.TokenHash}).Error
		isNew := err == nil
		if !isNew && !sqldb.IsDuplicate(err) {
			return err
		}
		err = tx.Take(&added, "token_hash = ?", in.TokenHash).Error
		if errors.Is(err, gorm.ErrRecordNotFound) {
			return errNameTaken
		}
		if err != nil || !isNew {
			return err
		}
		return events.Record(tx, orderapi.EventStaffAdded, in.Cause, added.Member)
	})
	return added.Member, err
}

func (s *Store) remove(ctx context.Context, in orderapi.Removal) (orderapi.Member, error) {
	var removed row
	err := s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		err := tx.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate}).Take(&removed, "name = ?", in.Name).Error
		if errors.Is(err, gorm.ErrRecordNotFound) {
			return errNoMember
		}
		if err != nil {
			return err
		}
		if err := tx.Delete(&row{}, "name = ?", in.Name).Error; err != nil {
			return err
		}
		return events.Record(tx, orderapi.EventStaffRemoved, in.Cause, removed.Member)
	})
	return removed.Member, err
}

func (s *Store) list(ctx context.Context, request page.Request) (none page.List[orderapi.Member], _ error) {
	var after string
	if err := request.Position(&after); err != nil {
		return none, err
	}
	var members []orderapi.Member
	err := s.db.WithContext(ctx).Model(&row{}).Where("name > ?", after).Order("name").Limit(request.Size() + 1).Find(&members).Error
	return page.Of(request, members, func(m orderapi.Member) any { return m.Name }), err
}

func (s *Store) find(ctx context.Context, hashes []string) (map[string]orderapi.Member, error) {
	var rows []row
	err := s.db.WithContext(ctx).Find(&rows, "token_hash IN ?", hashes).Error
	members := make(map[string]orderapi.Member, len(rows))
	for _, r := range rows {
		members[r.TokenHash] = r.Member
	}
	return members, err
}
