package events

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gorm.io/gorm"

	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
)

// ErrExpired is what a reader is told when events at its place have been purged.
var ErrExpired = problem.New(problem.CursorExpired,
	"events after this cursor are more than 30 days old and have been removed; read the orders to catch up, then go on without a cursor")

// Place is an event's place in the log: its row's position, and its index in the row.
type Place struct {
	Position int64 `json:"p"`
	Index    int   `json:"i,omitzero"`
}

// Stored is an event as the log has it.
type Stored struct {
	Entry
	Place Place
	ID    string
	At    time.Time
}

// Filter selects events by the fields that are set.
type Filter struct {
	Sale  string
	Types []orderapi.EventType
	// Subject needs Origins, which must include those of all the subject's events.
	Subject string
	Origins []string
}

type row struct {
	ID, Position  int64
	Type          orderapi.EventType
	SaleID        string
	Actor, Reason string
	At            time.Time
	Members       []byte
}

// unpack returns the events of the rows that query finds.
func unpack(query *gorm.DB) (stored []Stored, rowCount int, err error) {
	var rows []row
	if err := query.Select("id, COALESCE(position, 0) AS position, type, sale_id, actor, reason, at, members").Order("position").Find(&rows).Error; err != nil {
		return nil, 0, fmt.Errorf("read events: %w", err)
	}
	for _, r := range rows {
		var members []Member
		if err := jsonx.Unmarshal(r.Members, &members); err != nil {
			return nil, 0, fmt.Errorf("row %d of events: %w", r.ID, err)
		}
		// Row ids are given out again after a restore, so an event's id has the time in it too.
		prefix := "evt_" + strconv.FormatInt(r.At.UnixMilli(), 36) + strconv.FormatInt(r.ID, 36) + "_"
		stored = slices.Grow(stored, len(members))
		for i, member := range members {
			entry := Entry{Type: r.Type, Sale: r.SaleID, Cause: orderapi.Cause{Actor: r.Actor, Reason: r.Reason}, Member: member}
			stored = append(stored, Stored{Entry: entry, Place: Place{r.Position, i}, ID: prefix + strconv.Itoa(i), At: r.At})
		}
	}
	return stored, len(rows), nil
}

// Read returns up to limit events from a place on, as far as head, and the place at which to go on.
func (l *Log) Read(ctx context.Context, from Place, head Head, filter Filter, limit int) (found []Stored, next Place, err error) {
	db := l.db.WithContext(ctx)
	if from.Position > head.LastPosition {
		return nil, from, nil
	}
	// A row may hold one event or thousands, so the reads start small and grow.
	for rows, position := 2, from.Position; ; rows = min(4*rows, maxRows) {
		stored, rowCount, err := unpack(filter.rows(db, position, head.LastPosition, rows))
		if err != nil {
			return nil, from, err
		}
		for _, event := range stored {
			isNew := event.Place.Position > from.Position || event.Place.Index >= from.Index
			if isNew && (filter.Subject == "" || event.Subject == filter.Subject) {
				found = append(found, event)
			}
			position = event.Place.Position + 1
		}
		if rowCount < rows || len(found) > limit {
			break
		}
	}
	// Asked after the reads, so that it also covers a purge that ran during them.
	if err := db.Table("event_log").Select("purged_to").Scan(&head.PurgedTo).Error; err != nil {
		return nil, from, err
	}
	switch {
	case from.Position <= head.PurgedTo:
		return nil, from, ErrExpired
	case len(found) > limit:
		return found[:limit], found[limit].Place, nil
	}
	return found, head.End(), nil
}

// rows finds the first count rows between two positions. An index is in the order of
// positions only within each type, so the types are read apart and merged.
func (f Filter) rows(db *gorm.DB, first, last int64, count int) *gorm.DB {
	within := func(index string) *gorm.DB {
		query := eventsBy(db, index).Where("position BETWEEN ? AND ?", first, last).Limit(count)
		if f.Sale != "" {
			query = query.Where("sale_id = ?", f.Sale)
		}
		return query
	}
	types, index := slices.Compact(slices.Sorted(slices.Values(f.Types))), "by_type"
	if len(types) == 0 {
		types = orderapi.EventTypes
	}
	switch {
	case f.Subject != "":
		return within("by_origin").Where("origin IN ? AND type IN ?", f.Origins, types)
	case f.Sale != "":
		index = "by_sale"
	case len(f.Types) == 0:
		return within("by_position")
	}
	parts := make([]any, len(types))
	for i, kind := range types {
		parts[i] = within(index).Where("type = ?", kind).Select("id AS chosen_id, position AS chosen_position").Order("position")
	}
	union := db.Raw("(?)"+strings.Repeat(" UNION ALL (?)", len(parts)-1), parts...)
	return db.Table("(SELECT chosen_id FROM (?) AS parts ORDER BY chosen_position LIMIT ?) AS chosen STRAIGHT_JOIN events ON id = chosen_id", union, count)
}

// At returns the events at the places, in the log's order. Those that have been purged are left out.
func (l *Log) At(ctx context.Context, places []Place) ([]Stored, error) {
	if len(places) == 0 {
		return nil, nil
	}
	wanted, positions := map[Place]bool{}, make([]int64, len(places))
	for i, place := range places {
		wanted[place], positions[i] = true, place.Position
	}
	stored, _, err := unpack(eventsBy(l.db.WithContext(ctx), "by_position").Where("position IN ?", slices.Compact(positions)))
	return slices.DeleteFunc(stored, func(event Stored) bool { return !wanted[event.Place] }), err
}

// Since returns the place of the first event that happened at or after a time.
func (l *Log) Since(ctx context.Context, at time.Time, head Head) (Place, error) {
	first := []int64{}
	err := eventsBy(l.db.WithContext(ctx), "by_position").Where("position BETWEEN ? AND ? AND at >= ?", at.UnixMicro(), head.LastPosition, at).
		Order("position").Limit(1).Pluck("position", &first).Error
	if len(first) == 0 {
		return head.End(), err
	}
	return Place{Position: first[0]}, err
}

// OfOrigin returns the events that one transaction appended, whether or not they have been placed.
func OfOrigin(tx *gorm.DB, origin string) ([]Stored, error) {
	stored, _, err := unpack(eventsBy(tx, "by_origin").Where("origin = ?", origin))
	return stored, err
}
