package console

import (
	"cmp"

	"seckill/internal/jsonx"
	"seckill/internal/page"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

type eventsPage struct {
	paged[eventRow]
	Sale, Type string
	Types      []orderapi.EventType
}

// eventRow is an event, with the name of what it is about. Link is empty if that has no page.
type eventRow struct {
	shopapi.Event
	Subject, Link string
}

func (v *visit) events() error {
	data := eventsPage{Sale: v.FormValue("sale"), Type: v.FormValue("type"), Types: orderapi.EventTypes}
	query := shopapi.EventsQuery{Sale: data.Sale, Request: v.page()}
	if data.Type != "" {
		query.Types = []orderapi.EventType{orderapi.EventType(data.Type)}
	}
	list, err := shopapi.ListEvents.Call(v.ctx, v.shop, query)
	if isOutage(err) {
		return err
	}
	if len(list.Items) < page.DefaultLimit { // the feed always offers a cursor, for what happens later
		list.Next = nil
	}
	data.paged = pagedOf(v, page.Map(list, rowOf))
	return v.render(view{Template: "events", Title: "Events", Section: "events", Problem: err, Data: data})
}

func rowOf(event shopapi.Event) eventRow {
	var about struct {
		ID        string `json:"id"`
		Reference string `json:"reference"`
		Name      string `json:"name"`
	}
	_ = jsonx.Unmarshal(event.Data, &about) // the row then has no subject
	if id := cmp.Or(about.ID, about.Reference); id != "" {
		return eventRow{event, id, withParameter("/search", "q", id)}
	}
	return eventRow{Event: event, Subject: about.Name}
}
