package stack

import (
	"context"
	"fmt"

	"seckill/console"
	"seckill/internal/secret"
	"seckill/orchestrator"
	"seckill/orchestrator/dtmapi"
	ordersvc "seckill/order-svc"
	"seckill/stack/settings"
	stocksvc "seckill/stock-svc"
)

// open hands each role the settings that it needs, and no others.
func open(ctx context.Context, name settings.Role, s *settings.Settings) (service, error) {
	branchSecret := pair(s.BranchSecret, s.BranchSecretPrevious)
	operatorToken := pair(s.OperatorToken, s.OperatorTokenPrevious)
	dtm := dtmapi.Client{URL: s.DTMURL, Token: s.DTMToken}
	switch name {
	case settings.Stock:
		return stocksvc.Open(ctx, stocksvc.Config{DSN: s.StockDSN, Token: pair(s.StockToken, s.StockTokenPrevious), BranchSecret: branchSecret})
	case settings.Order:
		return ordersvc.Open(ctx, ordersvc.Config{DSN: s.OrderDSN, Token: pair(s.OrderToken, s.OrderTokenPrevious), BranchSecret: branchSecret})
	case settings.Orchestrator:
		return orchestrator.Open(ctx, orchestrator.Config{DSN: s.DTMDSN, Token: pair(s.DTMToken, s.DTMTokenPrevious), Retention: s.Retention})
	case settings.Console:
		return console.Open(ctx, console.Config{APIURL: s.URL, OperatorToken: operatorToken, DTM: dtm})
	}
	return nil, fmt.Errorf("there is no role %q", name)
}

func pair(current, previous string) secret.Pair {
	return secret.Pair{Current: current, Previous: previous}
}
