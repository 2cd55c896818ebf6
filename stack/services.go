package stack

import (
	"context"
	"fmt"

	"seckill/console"
	"seckill/internal/rpc"
	"seckill/internal/secret"
	"seckill/orchestrator"
	"seckill/orchestrator/dtmapi"
	ordersvc "seckill/order-svc"
	seckillapi "seckill/seckill-api"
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
	case settings.API:
		branches, err := s.Branches()
		if err != nil {
			return nil, err
		}
		return seckillapi.Open(ctx, seckillapi.Config{
			RedisURL:      s.RedisURL,
			RedisPrefix:   s.RedisPrefix,
			RabbitMQURL:   s.RabbitMQURL,
			Stock:         rpc.Client{URL: s.StockURL, Token: s.StockToken},
			Orders:        rpc.Client{URL: s.OrderURL, Token: s.OrderToken},
			DTM:           dtm,
			BranchSecret:  branchSecret,
			Branches:      branches,
			JWTSecret:     pair(s.JWTSecret, s.JWTSecretPrevious),
			JWKSURL:       s.JWKSURL,
			JWTIssuer:     s.JWTIssuer,
			JWTAudience:   s.JWTAudience,
			OperatorToken: operatorToken,
			PaymentToken:  pair(s.PaymentToken, s.PaymentTokenPrevious),
			CORSOrigins:   s.CORSOrigin,
			Rate:          s.Rate,
			Burst:         s.Burst,
			Batch:         s.Batch,
			Lanes:         s.Lanes,
			Queue:         s.Queue,
			Retention:     s.Retention,
		})
	}
	return nil, fmt.Errorf("there is no role %q", name)
}

func pair(current, previous string) secret.Pair {
	return secret.Pair{Current: current, Previous: previous}
}
