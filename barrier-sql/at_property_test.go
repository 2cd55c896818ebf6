package barrier_test

import (
	"errors"
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"pgregory.net/rapid"

	barrier "seckill/barrier-sql"
	"seckill/barrier-sql/barrierapi"
)

// account has what GORM does by itself: an id, timestamps, a soft delete and an association.
type account struct {
	gorm.Model
	Name    string `gorm:"size:20"`
	Balance float32
	Photo   []byte
	Cards   []card
}

type card struct {
	ID        uint
	AccountID uint
	Expires   *time.Time `gorm:"precision:6"`
}

// seat has a key of two columns, and a second unique key.
type seat struct {
	Hall   string `gorm:"primaryKey;size:20"`
	Number int    `gorm:"primaryKey;autoIncrement:false"`
	Guest  *int   `gorm:"unique"`
}

func drawStatement(t *rapid.T) func(*gorm.DB) error {
	id, n := uint(rapid.IntRange(1, 6).Draw(t, "id")), rapid.IntRange(1, 4).Draw(t, "n")
	text := rapid.OneOf(rapid.SampledFrom([]string{"a", "A", "0x41", "'?\\", ""}), rapid.StringN(0, 9, 20)).Draw(t, "text")
	one := account{Name: text, Balance: rapid.Float32Range(-1e9, 1e9).Draw(t, "balance"), Photo: rapid.SliceOfN(rapid.Byte(), 0, 9).Draw(t, "photo")}
	expires := time.UnixMicro(rapid.Int64Range(0, 4e15).Draw(t, "expires"))
	fresh := func() *account { return new(one) }
	statements := []func(*gorm.DB) *gorm.DB{
		func(tx *gorm.DB) *gorm.DB { return tx.Create([]*account{fresh(), fresh()}) },
		func(tx *gorm.DB) *gorm.DB {
			return tx.Create(&account{Name: text, Cards: []card{{Expires: &expires}, {}}})
		},
		func(tx *gorm.DB) *gorm.DB { return tx.Table("accounts").Create(map[string]any{"name": text}) },
		func(tx *gorm.DB) *gorm.DB {
			return tx.Save(&account{Model: gorm.Model{ID: id, CreatedAt: expires}, Name: text})
		},
		func(tx *gorm.DB) *gorm.DB { return tx.Model(&account{Model: gorm.Model{ID: id}}).Updates(one) },
		func(tx *gorm.DB) *gorm.DB {
			return tx.Model(&account{}).Where("id > ?", id).Or("name = ?", text).Update("balance", gorm.Expr("balance / ?", n+2))
		},
		func(tx *gorm.DB) *gorm.DB {
			return tx.Model(&card{}).Where("RAND() < 0.5").Limit(n).Update("expires", expires)
		},
		func(tx *gorm.DB) *gorm.DB { return tx.Delete(&account{}, id) },
		func(tx *gorm.DB) *gorm.DB {
			return tx.Unscoped().Select(clause.Associations).Delete(&account{Model: gorm.Model{ID: id}})
		},
		func(tx *gorm.DB) *gorm.DB {
			return tx.Where("account_id IN (?)", tx.Model(&account{}).Select("id").Where("id >= ?", id)).Order("id DESC").Limit(n).Delete(&card{})
		},
		func(tx *gorm.DB) *gorm.DB { return tx.Create(&seat{Hall: text, Number: n, Guest: new(int(id))}) },
		func(tx *gorm.DB) *gorm.DB {
			return tx.Model(&seat{}).Where("guest > 0").Order("guest DESC").Update("guest", gorm.Expr("guest + 1"))
		},
		func(tx *gorm.DB) *gorm.DB { return tx.Where("number = ?", n).Delete(&seat{}) },
	}
	statement, dropped := statements[rapid.IntRange(0, len(statements)-1).Draw(t, "statement")], rapid.IntRange(0, 5).Draw(t, "fate") == 0
	return func(tx *gorm.DB) error {
		return tx.Transaction(func(tx *gorm.DB) error { // a savepoint
			if err := statement(tx).Error; err != nil || !dropped {
				return err
			}
			return errOutage
		})
	}
}

func TestAnySequenceOfWritesUnderATRolledBackLeavesTheTablesAsTheyWere(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		require.NoError(t, seed.Value.Set("1"))
	}
	s := newService(t)
	require.NoError(t, s.db.AutoMigrate(&account{}, &card{}, &seat{}))
	const tables = "accounts, cards, seats"
	runs, changed := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		runs++
		gid := fmt.Sprint("g", runs)
		require.NoError(t, errors.Join(s.db.Exec("DELETE FROM cards WHERE account_id > 6").Error, s.db.Exec("DELETE FROM accounts WHERE id > 6").Error))
		_ = drawStatement(t)(s.db) // the tables drift, and any state will do
		before := s.checksum(tables)
		for branch := range rapid.IntRange(1, 3).Draw(t, "branches") {
			statements := rapid.SliceOfN(rapid.Custom(drawStatement), 1, 4).Draw(t, "statements")
			require.NoError(t, s.send(barrier.AT, gid, fmt.Sprint(branch), barrierapi.Try, func(tx *gorm.DB) error {
				for _, statement := range statements {
					_ = statement(tx) // a duplicate key fails the statement alone, and anything worse fails the branch
				}
				return nil
			}))
		}
		if fmt.Sprint(before) != fmt.Sprint(s.checksum(tables)) {
			changed++
		}
		require.NoError(t, s.cancel(gid))
		require.Equal(t, before, s.checksum(tables))
		require.Empty(t, s.leftovers())
	})
	require.Greater(t, changed, runs/2)
}
