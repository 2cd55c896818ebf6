package console

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"mime"
	"net/http"
	"slices"

	"seckill/internal/jsonx"
	"seckill/internal/problem"
	"seckill/internal/rpc"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

// An audit reads every hold and order. A sale with more purchases than this is audited only on request.
const maxAuditedOnLoad = 10_000

func (s *Service) sales(w http.ResponseWriter, r *http.Request) error {
	sales, err := s.shop.Sales(r.Context(), pageOf(r))
	if err != nil {
		return err
	}
	return s.render(w, r, view{Template: "sales", Title: "Sales", Section: "sales", Data: pagedOf(r, sales)})
}

type salePage struct {
	shopapi.Sale
	AuditOnLoad bool
	// RestockKey makes a restock count once, however often its form is sent.
	RestockKey, RestockUnits string
}

func (s *Service) sale(w http.ResponseWriter, r *http.Request) error { return s.showSale(w, r, nil) }

// showSale shows a sale, under the problem that an action on it has met, if any.
func (s *Service) showSale(w http.ResponseWriter, r *http.Request, met error) error {
	sale, err := s.shop.Sale(r.Context(), r.PathValue("sale"))
	if err != nil {
		return cmp.Or(met, err)
	}
	data := salePage{Sale: sale, RestockKey: rand.Text(), RestockUnits: r.PostFormValue("units")}
	if isOutage(met) { // the restock may have been applied
		data.RestockKey = cmp.Or(r.PostFormValue("key"), data.RestockKey)
	}
	stats, err := s.shop.Stats(r.Context(), sale.ID)
	data.AuditOnLoad = err == nil && max(stats.Ordered, stats.Total-stats.Available) <= maxAuditedOnLoad
	return s.render(w, r, view{Template: "sale", Title: sale.Name, Section: "sales", Problem: met, Data: data})
}

// stats feeds the charts. The sale's status comes along, for its badge.
func (s *Service) stats(w http.ResponseWriter, r *http.Request) error {
	stats, statsErr := s.shop.Stats(r.Context(), r.PathValue("sale"))
	sale, saleErr := s.shop.Sale(r.Context(), r.PathValue("sale"))
	if err := cmp.Or(statsErr, saleErr); err != nil {
		problem.Write(w, r, err)
		return nil
	}
	w.Header().Set("Content-Type", "application/json")
	return jsonx.Write(w, struct {
		shopapi.Stats
		Status shopapi.SaleStatus `json:"status"`
		Tone   string             `json:"tone"`
	}{stats, sale.Status, tones[string(sale.Status)]})
}

func (s *Service) restock(w http.ResponseWriter, r *http.Request) error {
	form := form{values: r.PostForm}
	units := form.number("units")
	err := form.err
	if err == nil && units == nil {
		err = problem.New(problem.Invalid, "units: is required")
	}
	if err == nil {
		_, err = s.shop.Restock(r.Context(), r.PathValue("sale"), form.text("key"), *units)
	}
	return s.backToSale(w, r, "restock", err)
}

func (s *Service) switchSale(w http.ResponseWriter, r *http.Request) error {
	action := r.PostFormValue("action")
	if !slices.Contains([]string{"pause", "resume", "close"}, action) {
		return problem.New(problem.Invalid, "action: must be pause, resume or close")
	}
	_, err := s.shop.Switch(r.Context(), r.PathValue("sale"), action)
	return s.backToSale(w, r, action, err)
}

func (s *Service) backToSale(w http.ResponseWriter, r *http.Request, done string, err error) error {
	if err != nil {
		return s.showSale(w, r, err)
	}
	return redirect(w, r, link("sales", r.PathValue("sale"))+"?done="+done)
}

// audit compares the gate and the databases. A POST repairs them first.
func (s *Service) audit(w http.ResponseWriter, r *http.Request) error {
	run := s.shop.Audit
	if r.Method == http.MethodPost {
		run = s.shop.Repair
	}
	audit, err := run(r.Context(), r.PathValue("sale"))
	if err != nil {
		return err
	}
	return s.render(w, r, view{Template: "audit", Title: "Audit of " + audit.SaleID, Section: "sales", Data: audit})
}

func (s *Service) export(w http.ResponseWriter, r *http.Request) error {
	sale := r.PathValue("sale")
	rows, err := s.shop.Export(r.Context(), sale, orderapi.Status(r.FormValue("status")))
	if err != nil {
		return err
	}
	defer rows.Close()
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": fmt.Sprint(sale, "-orders.csv")}))
	if _, err := io.Copy(rpc.PatientWriter(w), rows); err != nil {
		slog.Warn("export cut short", "sale", sale, "error", err)
		panic(http.ErrAbortHandler) // so that the browser does not take a part for the whole
	}
	return nil
}
