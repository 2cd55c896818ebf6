package events

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/internal/sqldb"
	"seckill/order-svc/orderapi"
	"seckill/stack/stacktest"
)

func TestMain(m *testing.M) { stacktest.Main(m) }

func TestAPageOfEventsCostsAPageForEveryFilter(t *testing.T) {
	ctx := t.Context()
	db, err := sqldb.Open(stacktest.Database(t))
	require.NoError(t, err)
	defer sqldb.Close(db)
	log, err := Open(ctx, db)
	require.NoError(t, err)
	// Each event has its own reason, and so its own row. The rare ones lie behind all the others.
	const rows, size, fewRows = 5000, 5, 600
	entries := make([]Entry, rows)
	for i := range entries {
		entries[i] = Entry{Type: orderapi.EventOrderCreated, Sale: "busy", Cause: orderapi.Cause{Reason: fmt.Sprint(i)}}
	}
	require.NoError(t, Append(db.WithContext(ctx), "many", time.Time{}, entries))
	require.NoError(t, Append(db.WithContext(ctx), "few", time.Time{}, []Entry{
		{Type: orderapi.EventSaleChanged, Sale: "busy"}, {Type: orderapi.EventOrderPaid, Sale: "quiet", Member: Member{Subject: "order"}},
	}))
	head, err := log.Head(ctx)
	require.NoError(t, err)

	// The server counts reads for each connection, and a transaction keeps to one.
	log.db = db.Begin()
	defer log.db.Rollback()
	rare := []orderapi.EventType{orderapi.EventSaleChanged, orderapi.EventOrderPaid}
	for _, c := range []struct {
		filter Filter
		want   int
	}{
		{Filter{}, size}, {Filter{Sale: "busy"}, size}, {Filter{Types: orderapi.EventTypes}, size}, {Filter{Sale: "quiet"}, 1},
		{Filter{Types: rare}, 2}, {Filter{Sale: "busy", Types: rare}, 1}, {Filter{Subject: "order", Origins: []string{"few"}}, 1},
	} {
		read := stacktest.RowsRead(t, log.db, func() error {
			found, _, err := log.Read(ctx, head.Start(), head, c.filter, size)
			require.Len(t, found, c.want, "%+v", c.filter)
			return err
		})
		require.Less(t, read, fewRows, "%+v", c.filter)
	}
}
