package console

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"sync"

	"seckill/internal/jsonx"
	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

func (v *visit) sales() error {
	return showList(v, shopapi.ListAllSales, v.page(), view{Template: "sales", Title: "Sales", Section: "sales"})
}

// findSale reads the sale that the path names.
func (v *visit) findSale() (shopapi.Sale, error) { return v.shop.Sale(v.ctx, v.PathValue("sale")) }

type salePage struct {
	shopapi.Sale
	// Paid and Refunded are nil while the order database does not answer.
	Paid, Refunded *int64
	History        history
	Tickets        int64
	Stuck          paged[shopapi.StuckPurchase]
}

func (v *visit) sale() error {
	sale, err := v.findSale()
	if err != nil {
		return err
	}
	// The page is needed most in an outage, so it does without the parts that cannot be read.
	data := salePage{Sale: sale}
	ctx, cancel := context.WithTimeout(v.ctx, optionalPartTimeout)
	defer cancel()
	var parts sync.WaitGroup
	parts.Go(func() {
		stats, _ := v.shop.Stats(ctx, sale.ID)
		data.Paid, data.Refunded = stats.PaidAmount, stats.RefundedAmount
		if stats.Entries != nil {
			data.Tickets = *stats.Entries
		}
	})
	parts.Go(func() {
		data.History = v.history(readEvents(ctx, v.shop, shopapi.EventsQuery{Sale: sale.ID, Types: saleEvents}))
	})
	parts.Go(func() {
		stuck, _ := shopapi.ListStuck.Call(ctx, v.shop, shopapi.SalePage{Sale: sale.ID, Request: page.Request{Limit: stuckOnSalePage}})
		data.Stuck = pagedOf(v, stuck)
	})
	parts.Wait()
	done, paused := v.FormValue("done"), sale.Status == shopapi.Paused
	outdated := done == "pause" && !paused || done == "resume" && (paused || sale.Status == shopapi.Ended)
	return v.render(view{Template: "sale", Title: sale.Name, Section: "sales", NoticeOutdated: outdated, Data: data})
}

func (v *visit) draw() error {
	return showList(v, shopapi.ListDraw, v.pageOfSale(), view{Template: "draw", Title: "The draw of " + v.PathValue("sale"), Section: "sales"})
}

// stats feeds the charts.
func (v *visit) stats() error {
	stats, err := v.shop.Stats(v.ctx, v.PathValue("sale"))
	if err != nil {
		problem.Write(v.writer, v.Request, problem.New(problem.Unavailable, "%s", explain(err)))
		return nil
	}
	v.writer.Header().Set("Content-Type", "application/json")
	return jsonx.Write(v.writer, stats)
}

func (v *visit) export() error {
	ctx, cancel := context.WithTimeout(v.Context(), wholeSaleTimeout)
	defer cancel()
	sale := v.PathValue("sale")
	rows, err := v.shop.Export(ctx, sale, orderapi.Status(v.FormValue("status")))
	if err != nil {
		return err
	}
	defer rows.Close()
	v.writer.Header().Set("Content-Type", "text/csv; charset=utf-8")
	v.writer.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": fmt.Sprint(sale, "-orders.csv")}))
	if _, err := io.Copy(rpc.PatientWriter(v.writer), rows); err != nil {
		slog.Warn("export cut short", "sale", sale, "error", err)
		panic(http.ErrAbortHandler) // so that the browser does not take a part for the whole
	}
	return nil
}
