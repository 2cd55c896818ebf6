package purchase

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"seckill/internal/loop"
	"seckill/internal/redact"
	"seckill/internal/salebranch"
	"seckill/orchestrator/dtmapi"
	"seckill/order-svc/orderapi"
	"seckill/stock-svc/stockapi"
)

// Version 0.1 stored transactions without the names of their steps, and with only the credential that
// added branches can forge. The stock and order services take that one for the gids vouched for here.

const transactionsPerPage = 100

// AdoptOld vouches for the transactions that version 0.1 left unfinished, also those whose batch
// is gone from Redis. It returns once it has been through them all, or ctx has ended.
func (t *Transactions) AdoptOld(ctx context.Context) {
	for _, status := range []dtmapi.Status{dtmapi.Prepared, dtmapi.Submitted, dtmapi.Aborting} {
		_ = loop.Retry(ctx, slog.Default(), func() error { return t.adoptOld(ctx, status) }) // fails only when ctx ends
	}
}

func (t *Transactions) adoptOld(ctx context.Context, status dtmapi.Status) error {
	for filter := (dtmapi.Filter{Status: status, Limit: transactionsPerPage}); ; {
		page, err := t.config.DTM.List(ctx, filter)
		if err != nil {
			return err
		}
		for _, transaction := range page.Transactions {
			if transaction.CustomData != "" {
				continue
			}
			detail, err := t.config.DTM.Query(ctx, transaction.GID)
			if err == nil && len(detail.Ops) > 0 && t.nameByURL(detail.Ops[0].URL) == Stock {
				err = t.vouch(ctx, transaction.GID)
			}
			if err != nil {
				return err
			}
		}
		if filter.Position = page.Next; page.Next == "" {
			return nil
		}
	}
}

func (t *Transactions) vouch(ctx context.Context, gid string) error {
	_, stockErr := salebranch.Vouch.Call(ctx, t.config.Stock, gid)
	_, ordersErr := salebranch.Vouch.Call(ctx, t.config.Orders, gid)
	return errors.Join(stockErr, ordersErr)
}

// nameByURL names a step that was stored without a name. An added branch whose URL has changed since goes by that URL.
func (t *Transactions) nameByURL(url string) string {
	for key, added := range t.config.Added {
		if url == added {
			return AddedStep(key)
		}
	}
	switch {
	case strings.HasSuffix(url, stockapi.BranchPath):
		return Stock
	case strings.HasSuffix(url, orderapi.BranchPath):
		return Orders
	}
	return AddedStep(redact.URLs(url))
}
