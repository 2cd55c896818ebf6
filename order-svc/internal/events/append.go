// Package events is the event log. A change appends its events in its own transaction. Rows get their
// positions only after they have committed, so a reader that goes by position never skips one.
package events

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"gorm.io/gorm"

	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/internal/sqldb"
	"seckill/order-svc/orderapi"
)

// Entry is one event as its writer gives it.
type Entry struct {
	Type  orderapi.EventType
	Sale  string
	Cause orderapi.Cause
	Member
}

// Member is the part of an event that it does not share with the others in its row.
type Member struct {
	// Subject is the id of the order or sale. The events of one subject keep their order.
	Subject string `json:"of"`
	// State is the event's data or, for an order, the part of it that can change.
	State jsontext.Value `json:"state,omitzero"`
}

// NewOrigin returns a name for a transaction, by which its rows can be found again.
func NewOrigin() string { return strconv.FormatUint(rand.Uint64N(1<<50), 36) } //nolint:gosec // two equal names do no harm

// Record appends one event that belongs to no order or sale.
func Record(tx *gorm.DB, kind orderapi.EventType, cause orderapi.Cause, data any) error {
	return Append(tx, "", time.Time{}, []Entry{{Type: kind, Cause: cause, Member: Member{State: jsonx.Marshal(data)}}})
}

// Append writes entries in as few rows as it can. The caller holds the locks of their subjects, so a later
// change to one of them gets a higher row id. A zero time means now.
func Append(tx *gorm.DB, origin string, at time.Time, entries []Entry) error {
	insert := sqldb.Insert{Table: "events", Columns: []string{"origin", "type", "sale_id", "actor", "reason", "members"}, Optional: []string{"at"}}
	var moment any
	if !at.IsZero() {
		moment = at
	}
	var values []any
	for _, row := range pack(entries) {
		actor := cmp.Or(row.cause.Actor, orderapi.ActorSystem)
		values = append(values, origin, string(row.kind), row.sale, actor, row.cause.Reason, jsonx.Marshal(row.members), moment)
	}
	return insert.Exec(tx, values)
}

type header struct {
	kind  orderapi.EventType
	sale  string
	cause orderapi.Cause
}

type packed struct {
	header
	members []Member
}

// pack puts each entry in the latest row with its header, unless that is ahead of its subject's previous entry.
func pack(entries []Entry) (rows []packed) {
	rowOfHeader, rowOfSubject := map[header]int{}, make(map[string]int, len(entries))
	for _, entry := range entries {
		shared := header{entry.Type, entry.Sale, entry.Cause}
		at, found := rowOfHeader[shared]
		if !found || at < rowOfSubject[entry.Subject] {
			at, rows = len(rows), append(rows, packed{header: shared})
			rowOfHeader[shared] = at
		}
		rowOfSubject[entry.Subject] = at
		rows[at].members = append(rows[at].members, entry.Member)
	}
	return rows
}

// Retract removes the events of a transaction that is being undone.
func Retract(tx *gorm.DB, origin string) error {
	return sqldb.DeleteBy(tx, "events", "by_origin", "origin = ?", origin)
}

// RecordSale appends the event of a change that the stock database has committed, unless it has been appended before.
func (l *Log) RecordSale(ctx context.Context, event orderapi.SaleEvent) (rpc.None, error) {
	if !event.Data.IsValid() {
		return rpc.None{}, problem.Field("data", "must be the sale")
	}
	origin := fmt.Sprintf("%s %s %d", event.Type, event.Sale, event.Version)
	return rpc.None{}, sqldb.Transact(ctx, l.db, func(tx *gorm.DB) error {
		if _, err := lockHead(tx); err != nil { // two relays may bring the same change at once
			return err
		}
		var earlier int64
		if err := eventsBy(tx, "by_origin").Where("origin = ?", origin).Count(&earlier).Error; err != nil || earlier > 0 {
			return err
		}
		member := Member{Subject: event.Sale, State: event.Data}
		return Append(tx, origin, time.Time{}, []Entry{{Type: event.Type, Sale: event.Sale, Cause: event.Cause, Member: member}})
	})
}

// RecordAction appends the event of a staff action that takes effect elsewhere.
func (l *Log) RecordAction(ctx context.Context, action orderapi.Action) (rpc.None, error) {
	entry := Entry{Type: action.Type, Sale: action.Sale, Cause: action.Cause, Member: Member{State: jsonx.Marshal(action.Data)}}
	return rpc.None{}, sqldb.Transact(ctx, l.db, func(tx *gorm.DB) error { return Append(tx, "", time.Time{}, []Entry{entry}) })
}
