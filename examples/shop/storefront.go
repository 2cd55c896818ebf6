package main

import (
	"embed"
	"io/fs"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	"seckill/internal/claims"
	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
	"seckill/stack/buyertoken"
)

//go:embed page
var files embed.FS

// storefront is the shop's own server. It has two jobs that seckill leaves to a shop: logins and money.
type storefront struct {
	payments  shopapi.Client
	jwtSecret string
}

func (s storefront) handler() (http.Handler, error) {
	api, err := url.Parse(s.payments.URL)
	if err != nil {
		return nil, err
	}
	page, err := fs.Sub(files, "page")
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServerFS(page))
	mux.HandleFunc("POST /login", s.logIn)
	mux.HandleFunc("POST /pay/{order}", s.pay)
	// The page calls the buyers' routes itself. Passing them through here spares the API a CORS setting.
	for _, path := range []string{"/v1/sales", "/v1/sales/", "/v1/orders", "/v1/orders/"} {
		mux.Handle(path, httputil.NewSingleHostReverseProxy(api))
	}
	return mux, nil
}

// logIn stands in for the shop's accounts. It believes whatever name and membership it is told.
func (s storefront) logIn(w http.ResponseWriter, r *http.Request) {
	var account struct {
		Name   string `json:"name"`
		Member bool   `json:"member"`
	}
	if err := jsonx.Read(http.MaxBytesReader(w, r.Body, 1024), &account); err != nil || account.Name == "" {
		problem.Write(w, r, problem.Field("name", "is required"))
		return
	}
	held := claims.Set{}
	if account.Member {
		held["tier"] = "member"
	}
	_ = jsonx.Write(w, map[string]string{"token": buyertoken.SignWith(s.jwtSecret, account.Name, time.Hour, held)})
}

// pay stands in for a payment provider and its webhook. The amount is the order's, never one that the browser sends.
func (s storefront) pay(w http.ResponseWriter, r *http.Request) {
	buyer := s.payments.As(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	order, err := shopapi.GetOwnOrder.Call(r.Context(), buyer, shopapi.OrderPath{ID: r.PathValue("order")})
	if err == nil {
		order, err = s.payments.Pay(r.Context(), order.ID, "charge-"+order.ID, order.Amount)
	}
	if err != nil {
		problem.Write(w, r, err)
		return
	}
	_ = jsonx.Write(w, order)
}
