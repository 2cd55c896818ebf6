package events

import (
	"context"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
)

// maxRowsRead bounds the memory of one read, since a row can be 100 kB.
const maxRowsRead = 128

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

// Read returns up to limit events from a place on, as far as head, and the place at which to go on.
func (l *Log) Read(ctx context.Context, from Place, head Head, filter Filter, limit int) (found []Stored, next Place, err error) {
	db := l.db.WithContext(ctx)
	if from.Position > head.LastPosition {
		return nil, from, nil
	}
	// A row may hold one event or a thousand, so the reads start small and grow.
	for count, position := 3, from.Position; len(found) <= limit; count = min(4*count, maxRowsRead) {
		rows, err := readRows(filter.rows(db, position, head.LastPosition, count))
		if err != nil {
			return nil, from, err
		}
		for i := 0; i < len(rows) && len(found) <= limit; i++ {
			position = rows[i].Position + 1
			found, err = rows[i].appendTo(found, func(place Place, subject string) bool {
				return (place.Position > from.Position || place.Index >= from.Index) && (filter.Subject == "" || subject == filter.Subject)
			})
			if err != nil {
				return nil, from, err
			}
		}
		if len(rows) < count {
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
	query := eventsBy(l.db.WithContext(ctx), "by_position").Where("position IN ?", slices.Compact(positions))
	return readEvents(query, func(place Place, _ string) bool { return wanted[place] })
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
	return readEvents(eventsBy(tx, "by_origin").Where("origin = ?", origin), func(Place, string) bool { return true })
}
