package console

import (
	"cmp"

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
	Subject, Link, Detail string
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
	data := dataOf(event)
	text := func(name string) string {
		value, _ := data[name].(string)
		return value
	}
	switch id := cmp.Or(text("id"), text("reference")); {
	case id != "":
		return eventRow{Event: event, Subject: id, Link: withParameter("/search", "q", id)}
	case text("gid") != "":
		return eventRow{Event: event, Subject: text("gid"), Link: link("transactions", text("gid"))}
	case event.Type == orderapi.EventRepairRequested:
		row := eventRow{Event: event, Subject: text("sale_id"), Link: link("sales", text("sale_id"), "audit")}
		if remedy := text("branch"); remedy != "" {
			row.Detail = "branch: " + remedy
		}
		return row
	case event.Type == orderapi.EventRetryRequested:
		return eventRow{Event: event, Subject: "all transactions"}
	}
	return eventRow{Event: event, Subject: cmp.Or(text("name"), text("topic")), Detail: text("subscriber")}
}
