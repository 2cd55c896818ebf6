package shop_test

import (
	"encoding/csv"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"seckill/e2e/saletest"
	"seckill/internal/batch"
	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
	"seckill/stack/rig"
)

func exported(s saletest.Sale, status orderapi.Status) (rows []map[string]string) {
	s.T.Helper()
	export, err := s.Stack.Operator.Export(s.T.Context(), s.ID, status)
	require.NoError(s.T, err)
	defer export.Close()
	whole, err := io.ReadAll(export)
	require.NoError(s.T, err)
	text, marked := strings.CutPrefix(string(whole), "\ufeff")
	require.True(s.T, marked, "Excel needs the byte order mark")
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	require.NoError(s.T, err)
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, column := range records[0] {
			row[column] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func TestExportKeepsUsersTextAsText(t *testing.T) {
	s := saletest.OneEach(t, sharedStack(t), batch.Saga, 20)
	require.Empty(t, exported(s, ""))
	cells := [][2]string{
		{"=1+1", "'=1+1"}, {"+86", "'+86"}, {"-2", "'-2"}, {"@SUM(A1)", "'@SUM(A1)"}, {"\t=1", "'\t'=1"}, {"'x", "''x"},
		{"007", "'007"}, {"4200001234202701020123456789", "'4200001234202701020123456789"},
		{"北京市, \"朝阳\"\n=1", "北京市, \"朝阳\"\n'=1"}, {"42", "42"},
		{"flat 2;=1+1;rear", "flat 2;'=1+1;rear"}, {"Flat 2 - rear, li@example.com", "Flat 2 - rear, li@example.com"},
	}
	for _, cell := range cells {
		purchase, err := s.Stack.Buyer(cell[0]).Buy(t.Context(), s.ID, "", shopapi.NewPurchase{AddressID: cell[0]}, 30)
		require.NoError(t, err)
		_, err = s.Stack.Payments.Pay(t.Context(), purchase.ID, "="+purchase.ID, price)
		require.NoError(t, err)
	}
	s.OrderAs("unpaid")

	require.Len(t, exported(s, ""), len(cells)+1)
	paid := exported(s, orderapi.Paid)
	require.Len(t, paid, len(cells))
	for i, row := range paid {
		require.Equal(t, []string{cells[i][1], cells[i][1], "'=" + row["id"], "100"}, []string{row["buyer"], row["address_id"], row["payment_reference"], row["amount"]})
		require.NotEmpty(t, row["paid_at"])
	}
}

func TestExportThatIsCutShortNeverLooksWhole(t *testing.T) {
	var rowsBeforeTheCut atomic.Int64
	dying := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == string(orderapi.Export) {
			for range rowsBeforeTheCut.Load() {
				_ = jsonx.Write(w, orderapi.Order{ID: "id"})
			}
		}
		panic(http.ErrAbortHandler)
	}))
	t.Cleanup(dying.Close)
	stack := ownStack(t, rig.Options{Without: []rig.Role{rig.Order}, Settings: map[string]string{"SECKILL_ORDER_URL": dying.URL}})
	s := saletest.OneEach(t, stack, batch.Saga, 1)

	rowsBeforeTheCut.Store(100)
	_, err := s.Stack.Operator.Export(t.Context(), s.ID, "")
	saletest.RequireProblem(t, err, problem.Unavailable)

	rowsBeforeTheCut.Store(10_000)
	folder := t.TempDir()
	require.Contains(t, s.Fails(1, "sale", "export", s.ID, "-o", filepath.Join(folder, "orders.csv")), "cut short")
	left, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Empty(t, left)
}
