// This program uses the client that oapi-codegen makes from /openapi.json with its default options.
package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"time"
)

func main() {
	ctx, sale := context.Background(), os.Getenv("SALE")
	operator, buyer := clientFor("SECKILL_OPERATOR_TOKEN"), clientFor("BUYER_TOKEN")

	end := time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC)
	must(operator.CreateSaleWithResponse(ctx, sale, nil, NewSale{Name: "Teapot", Stock: new(int64(5)), Price: 10, EndsAt: &end}))
	edited := must(operator.EditSaleWithResponse(ctx, sale, nil, SaleEdit{Price: new(int64(20))})).JSON200
	fmt.Println("after a new price, the sale ends in", edited.EndsAt.Year())

	purchase := must(buyer.BuyWithResponse(ctx, sale, &BuyParams{Wait: new(30.0), IdempotencyKey: new("click")}, NewPurchase{})).JSON202
	fmt.Println("the purchase is", purchase.Status)
	order := must(operator.ReportPaymentWithResponse(ctx, purchase.Id, nil, PaymentReport{Reference: sale, Amount: 20})).JSON200
	fmt.Println("the order is", order.Status)
	refusal := must(buyer.BuyWithResponse(ctx, sale, nil, NewPurchase{})).ApplicationproblemJSON4XX
	fmt.Println("a second purchase gets", refusal.Code)

	if must(operator.EditSaleWithResponse(ctx, sale, nil, SaleEdit{NoEnd: new(true)})).JSON200.EndsAt == nil {
		fmt.Println("the sale has no end")
	}
}

func clientFor(variable string) *ClientWithResponses {
	return must(NewClientWithResponses(os.Getenv("SECKILL_URL"), WithRequestEditorFn(func(_ context.Context, r *http.Request) error {
		r.Header.Set("Authorization", "Bearer "+os.Getenv(variable))
		return nil
	})))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
