package events

import (
	"fmt"
	"strconv"
	"time"

	"gorm.io/gorm"

	"seckill/internal/jsonx"
	"seckill/order-svc/orderapi"
)

// row is a row of the events table.
type row struct {
	ID, Position  int64
	Type          orderapi.EventType
	SaleID        string
	Actor, Reason string
	At            time.Time
	Members       []byte
}

func readRows(query *gorm.DB) (rows []row, _ error) {
	if err := query.Select("id, position, type, sale_id, actor, reason, at, members").Order("position").Find(&rows).Error; err != nil {
		return nil, fmt.Errorf("read events: %w", err)
	}
	return rows, nil
}

// appendTo adds those of the row's events that keep accepts.
func (r row) appendTo(stored []Stored, keep func(place Place, subject string) bool) ([]Stored, error) {
	var members []Member
	if err := jsonx.Unmarshal(r.Members, &members); err != nil {
		return nil, fmt.Errorf("row %d of events: %w", r.ID, err)
	}
	// Row ids are given out again after a restore, so an event's id has the time in it too.
	prefix := "evt_" + strconv.FormatInt(r.At.UnixMilli(), 36) + strconv.FormatInt(r.ID, 36) + "_"
	for i, member := range members {
		if place := (Place{r.Position, i}); keep(place, member.Subject) {
			entry := Entry{Type: r.Type, Sale: r.SaleID, Cause: orderapi.Cause{Actor: r.Actor, Reason: r.Reason}, Member: member}
			stored = append(stored, Stored{Entry: entry, Place: place, ID: prefix + strconv.Itoa(i), At: r.At})
		}
	}
	return stored, nil
}

func readEvents(query *gorm.DB, keep func(place Place, subject string) bool) (stored []Stored, _ error) {
	rows, err := readRows(query)
	for i := 0; i < len(rows) && err == nil; i++ {
		stored, err = rows[i].appendTo(stored, keep)
	}
	return stored, err
}
