// Package inspect reads global transactions as an operator wants them: stuck ones first,
// and each as a timeline. The web pages and `seckill tx` both show what it returns.
package inspect

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/orchestrator/dtmapi"
)

// Stuck is a filter's status that picks the stuck transactions alone.
const Stuck dtmapi.Status = "stuck"

// What a filter can ask for. To DTM an AT is a tcc.
var (
	Statuses = []dtmapi.Status{Stuck, dtmapi.Prepared, dtmapi.Submitted, dtmapi.Aborting, dtmapi.Succeed, dtmapi.Failed}
	Types    = []string{"saga", "tcc", "msg", "xa", "workflow"}
)

var unfinished = []dtmapi.Status{dtmapi.Aborting, dtmapi.Submitted, dtmapi.Prepared}

// List reads the page that filter picks, newest first. The first page starts with up to a page of stuck ones.
func List(ctx context.Context, dtm dtmapi.Client, filter dtmapi.Filter) (list page.List[Summary], err error) {
	if err := check(filter); err != nil {
		return list, err
	}
	var stuck, all dtmapi.Page
	if filter.Status == Stuck || filter.Position == "" {
		if stuck, err = listStuck(ctx, dtm, filter); err != nil {
			return list, err
		}
	}
	if filter.Status == Stuck {
		all.Next = stuck.Next
	} else if all, err = listPage(ctx, dtm, filter); err != nil {
		return list, err
	}
	if all.Next != "" {
		list.Next = &all.Next
	}
	var transactions []dtmapi.Transaction
	var gids []string
	for _, transaction := range slices.Concat(stuck.Transactions, all.Transactions) {
		if !slices.Contains(gids, transaction.GID) {
			transactions, gids = append(transactions, transaction), append(gids, transaction.GID)
		}
	}
	failures, recorded, err := dtm.Failures(ctx, gids...)
	for _, transaction := range transactions {
		list.Items = append(list.Items, summarize(transaction, failures, recorded))
	}
	return list, err
}

func check(filter dtmapi.Filter) error {
	switch {
	case filter.Status != "" && !slices.Contains(Statuses, filter.Status):
		return problem.Field("status", "must be one of %v", Statuses)
	case filter.Type != "" && !slices.Contains(Types, filter.Type):
		return problem.Field("type", "must be one of %v", Types)
	case filter.Limit < 1 || filter.Limit > page.MaxLimit:
		return problem.Field("limit", "must be from 1 to %d", page.MaxLimit)
	case filter.Position != "" && !isCursor(filter):
		return problem.Field("cursor", "not a value that this list gave as next")
	case !filter.Until.IsZero() && filter.Until.Before(filter.From):
		return problem.Field("until", "must not be before from")
	}
	return nil
}

// isCursor takes DTM's position, which is a number. In the list of stuck ones, a status and a dot come first.
func isCursor(filter dtmapi.Filter) bool {
	position := filter.Position
	if filter.Status == Stuck {
		status, rest, _ := strings.Cut(position, ".")
		if known := slices.Contains(unfinished, dtmapi.Status(status)); !known || rest == "" {
			return known
		}
		position = rest
	}
	_, err := strconv.ParseUint(position, 10, 63)
	return err == nil
}

// listPage looks ahead, because an unmodified DTM offers a next page after any full one.
func listPage(ctx context.Context, dtm dtmapi.Client, filter dtmapi.Filter) (dtmapi.Page, error) {
	found, err := dtm.List(ctx, filter)
	if err != nil || found.Next == "" {
		return found, err
	}
	filter.Position, filter.Limit = found.Next, 1
	ahead, err := dtm.List(ctx, filter)
	if len(ahead.Transactions) == 0 {
		found.Next = ""
	}
	return found, err
}

// listStuck goes through the unfinished statuses in turn, because DTM's list takes one at a time.
func listStuck(ctx context.Context, dtm dtmapi.Client, filter dtmapi.Filter) (stuck dtmapi.Page, _ error) {
	statuses := slices.DeleteFunc(slices.Clone(unfinished), func(status dtmapi.Status) bool {
		return filter.Status != "" && filter.Status != Stuck && filter.Status != status
	})
	if status, position, _ := strings.Cut(filter.Position, "."); status != "" {
		statuses, filter.Position = statuses[slices.Index(statuses, dtmapi.Status(status)):], position
	}
	if latest := time.Now().Add(-StuckAfter); filter.Until.IsZero() || filter.Until.After(latest) {
		filter.Until = latest
	}
	room := filter.Limit
	for _, filter.Status = range statuses {
		filter.Limit = max(room, 1)
		found, err := listPage(ctx, dtm, filter)
		if err != nil {
			return stuck, err
		}
		if room == 0 && len(found.Transactions) > 0 { // the page is full, and this status begins the next
			stuck.Next = string(filter.Status)
			break
		}
		room -= len(found.Transactions)
		stuck.Transactions = append(stuck.Transactions, slices.DeleteFunc(found.Transactions, func(t dtmapi.Transaction) bool { return !isStuck(t) })...)
		if found.Next != "" {
			stuck.Next = string(filter.Status) + "." + found.Next
			break
		}
		filter.Position = ""
	}
	return stuck, nil
}
