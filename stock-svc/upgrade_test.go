package stocksvc_test

import (
	"os"
	"testing"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/e2e/books"
	"seckill/internal/batch"
	"seckill/stack/stacktest"
	"seckill/stock-svc/stockapi"
)

// firstRequest is the sale below as version 0.1.0 encoded it, to recognise a repeat of its creation.
const firstRequest = `{"id":"drop","name":"Drop","sku":"","total":5,"available":0,"price":0,"currency":"USD","per_buyer_limit":9,` +
	`"starts_at":"2020-01-01T00:00:00Z","ends_at":null,"pay_within":60,"mode":"saga","paused":false,"closed":false,"version":0,"epoch":0}`

func TestASaleOfTheFirstReleaseGoesOnAsASaleOfOneItem(t *testing.T) {
	t.Parallel()
	dsn := stacktest.Database(t)
	db := books.Connect(t, dsn)
	released, err := goose.NewProvider(goose.DialectMySQL, db.DB, os.DirFS("internal/store/migrations"), goose.WithTableName("migrations"))
	require.NoError(t, err)
	_, err = released.UpTo(t.Context(), 1)
	require.NoError(t, err)
	db.Change("INSERT INTO sales VALUES ('drop', 'Drop', '', 6, 4, 0, 'USD', 9, '2020-01-01', NULL, 60, 'saga', 0, 0, 2, 0, 0, UNHEX(SHA2(?, 256)))", firstRequest)
	db.Change("INSERT INTO holds VALUES ('drop', 'li', 'aa', 2, 'held', '', '', 'g', 1)")
	db.Change("INSERT INTO restocks VALUES ('drop', 'k', 1, NOW())")

	s := openStock(t, dsn, stockapi.Sale{
		ID: "drop", Name: "Drop", Total: 5, Currency: "USD", PerBuyerLimit: 9, PayWithin: 60, Mode: batch.Saga,
		StartsAt: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC),
	})
	call(s, stockapi.Restock, stockapi.Restocking{Sale: "drop", Key: "k", Units: 1})
	assert.Equal(t, "4/6 aa:held", s.rows(), "the creation and the restock were repeats")
	s.move("aa", stockapi.Movement{To: stockapi.Released})
	s.deliver("h", s.do, s.batch("b"))
	assert.Equal(t, "5/6 aa:released b:held", s.rows())
}

func TestMigrationsThatWereCutShortRunAgain(t *testing.T) {
	t.Parallel()
	dsn, sale := stacktest.Database(t), stockapi.Sale{ID: "drop", Name: "Drop", Total: 5, Mode: batch.Saga}
	s := openStock(t, dsn, sale)
	s.deliver("g", s.do, s.batch("a"))
	s.db.Change("DELETE FROM migrations WHERE version_id > 1")
	assert.Equal(t, "4/5 a:held", openStock(t, dsn, sale).rows())
}
