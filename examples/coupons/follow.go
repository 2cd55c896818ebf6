package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"gorm.io/gorm"
)

// follower gives a coupon back when its order ends. The transaction is long over by then, so this comes from the event feed.
type follower struct {
	db    *gorm.DB
	api   string
	token string
	// cursor need not be stored. A restart reads old events again, and their purchases hold no coupon any more.
	cursor string
}

func (f *follower) run(ctx context.Context) {
	for ctx.Err() == nil {
		if err := f.readPage(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("cannot follow the events", "error", err)
			time.Sleep(time.Second)
		}
	}
}

// readPage moves the cursor only after the coupons are back, so a failure loses no event.
func (f *follower) readPage(ctx context.Context) error {
	asking, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	query := url.Values{"type": {"order.cancelled,order.expired,order.refunded"}, "limit": {"1000"}, "wait": {"30"}, "cursor": {f.cursor}}
	request, err := http.NewRequestWithContext(asking, http.MethodGet, f.api+"/v1/admin/events?"+query.Encode(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+f.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusGone { // the events at the cursor are no longer kept, so go on from the oldest that is
		f.cursor = ""
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the API answered %s", response.Status)
	}
	var page struct {
		Items []struct{ Data struct{ ID string } }
		Next  string
	}
	if err := json.NewDecoder(response.Body).Decode(&page); err != nil {
		return err
	}
	var ended []string
	for _, event := range page.Items {
		ended = append(ended, event.Data.ID) // an order has its purchase's id
	}
	if err := free(f.db.WithContext(ctx).Where("purchase_id IN ?", ended)); err != nil {
		return err
	}
	f.cursor = page.Next
	return nil
}
