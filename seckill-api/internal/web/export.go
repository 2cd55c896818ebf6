package web

import (
	"bufio"
	"context"
	"encoding/csv"
	"io"
	"iter"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"seckill/internal/rpc"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stock-svc/stockapi"
)

var exportColumns = []string{
	"id", "sale_id", "buyer", "quantity", "unit_price", "amount", "currency", "address_id", "status",
	"created_at", "pay_by", "paid_at", "payment_reference", "ended_at", "metadata",
	"variant", "sku", "refunded_amount", "refunded_quantity",
}

func (a *api) export(ctx context.Context, in shopapi.ExportQuery) (shopapi.CSV, error) {
	if _, err := stockapi.GetSale.Call(ctx, a.Stock, in.Sale); err != nil {
		return "", err
	}
	response := callOf(ctx).Response()
	response.Header().Set(echo.HeaderContentType, "text/csv; charset=utf-8")
	response.Header().Set(echo.HeaderContentDisposition, `attachment; filename="`+in.Sale+`-orders.csv"`)
	err := writeCSV(rpc.PatientWriter(response), orderapi.Export.Call(ctx, a.Orders, orderapi.Query{Sale: in.Sale, Status: in.Status}))
	if err != nil && response.Committed {
		slog.Warn("export cut short", "sale", in.Sale, "error", err)
		panic(http.ErrAbortHandler) // without the last chunk, no client takes a part for the whole
	}
	if err != nil {
		response.Header().Del(echo.HeaderContentDisposition)
	}
	return "", err
}

func writeCSV(w io.Writer, orders iter.Seq2[orderapi.Order, error]) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	sheet := csv.NewWriter(buffer)
	// These writes only fill the buffer. Without the byte order mark, Excel reads UTF-8 in the local code page.
	_, _ = buffer.WriteString("\ufeff")
	_ = sheet.Write(exportColumns)
	for order, err := range orders {
		if err == nil {
			err = sheet.Write(exportRow(order))
		}
		if err != nil {
			return err
		}
	}
	sheet.Flush()
	return buffer.Flush()
}

func exportRow(o orderapi.Order) []string {
	return []string{
		o.ID, asText(o.SaleID), asText(o.Buyer), strconv.Itoa(o.Quantity),
		strconv.FormatInt(o.UnitPrice, 10), strconv.FormatInt(o.Amount, 10), o.Currency, asText(o.AddressID), string(o.Status),
		timeCell(&o.CreatedAt), timeCell(&o.PayBy), timeCell(o.PaidAt), asText(o.PaymentReference), timeCell(o.EndedAt), metadataCell(o.Metadata),
		asText(o.Variant), asText(o.SKU), strconv.FormatInt(o.RefundedAmount, 10), strconv.Itoa(o.RefundedQuantity),
	}
}

func timeCell(at *time.Time) string {
	if at == nil {
		return ""
	}
	return at.UTC().Format(time.RFC3339)
}
