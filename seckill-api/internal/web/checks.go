package web

import (
	"context"
	"net/http"
	"time"

	"seckill/barrier-sql/barrierapi"
	"seckill/seckill-api/shopapi"
)

const auditTimeout = 10 * time.Minute

// Health is the reply of a probe that passes.
type Health struct {
	Status string `json:"status"`
}

func alive(call) (Health, error) { return Health{Status: "ok"}, nil }

func (a *api) ready(c call) (Health, error) { return Health{Status: "ok"}, a.Shop.Ready(c.ctx()) }

// patiently gives an audit, which reads every row of a sale, longer than the server gives other requests.
func patiently(audit func(context.Context, string) (shopapi.Audit, error)) action {
	return answers(func(c call) (shopapi.Audit, error) {
		ctx, cancel := context.WithTimeout(c.ctx(), auditTimeout)
		defer cancel()
		if err := http.NewResponseController(c.Response()).SetWriteDeadline(time.Now().Add(auditTimeout + time.Minute)); err != nil {
			return shopapi.Audit{}, err
		}
		return audit(ctx, c.sale)
	})
}

func (a *api) barriers(c call) (rows shopapi.Barriers, err error) {
	if rows.Stock, err = barrierapi.Rows.Call(c.ctx(), a.Stock, c.Param("gid")); err == nil {
		rows.Order, err = barrierapi.Rows.Call(c.ctx(), a.Orders, c.Param("gid"))
	}
	return rows, err
}
