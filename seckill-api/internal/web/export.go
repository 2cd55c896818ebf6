package web

import (
	"bufio"
	"encoding/csv"
	"io"
	"iter"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/labstack/echo/v4"

	"seckill/internal/jsonx"
	"seckill/internal/rpc"
	"seckill/order-svc/orderapi"
	"seckill/stock-svc/stockapi"
)

var exportColumns = []string{
	"id", "sale_id", "buyer", "quantity", "unit_price", "amount", "currency", "address_id", "status",
	"created_at", "pay_by", "paid_at", "payment_reference", "ended_at", "metadata",
}

func (a *api) export(c call) error {
	status, err := statusFilter(c, orderStatuses)
	if err != nil {
		return err
	}
	if _, err := stockapi.GetSale.Call(c.ctx(), a.Stock, c.sale); err != nil {
		return err
	}
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, "text/csv; charset=utf-8")
	header.Set(echo.HeaderContentDisposition, `attachment; filename="`+c.sale+`-orders.csv"`)
	err = writeCSV(rpc.PatientWriter(c.Response()), orderapi.Export.Call(c.ctx(), a.Orders, orderapi.Query{Sale: c.sale, Status: status}))
	if err != nil && c.Response().Committed {
		slog.Warn("export cut short", "sale", c.sale, "error", err)
		panic(http.ErrAbortHandler) // without the last chunk, no client takes a part for the whole
	}
	if err != nil {
		header.Del(echo.HeaderContentDisposition)
	}
	return err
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
	metadata := ""
	if len(o.Metadata) > 0 {
		metadata = string(jsonx.Marshal(o.Metadata))
	}
	return []string{
		o.ID, asText(o.SaleID), asText(o.Buyer), strconv.Itoa(o.Quantity),
		strconv.FormatInt(o.UnitPrice, 10), strconv.FormatInt(o.Amount, 10), o.Currency, asText(o.AddressID), string(o.Status),
		timeCell(&o.CreatedAt), timeCell(&o.PayBy), timeCell(o.PaidAt), asText(o.PaymentReference), timeCell(o.EndedAt), metadata,
	}
}

func timeCell(at *time.Time) string {
	if at == nil {
		return ""
	}
	return at.UTC().Format(time.RFC3339)
}

// asText puts an apostrophe before what a spreadsheet would run as a formula, or damage as a number:
// it drops leading zeros and keeps 15 digits. An apostrophe gets one too, so that this can be undone.
func asText(cell string) string {
	const exactDigits = 15
	formula := strings.IndexAny(strings.TrimLeftFunc(cell, unicode.IsSpace), "=+-@＝＋－＠'") == 0
	digits := len(cell) > 1 && strings.Trim(cell, "0123456789") == ""
	if formula || digits && (cell[0] == '0' || len(cell) > exactDigits) {
		return "'" + cell
	}
	return cell
}
