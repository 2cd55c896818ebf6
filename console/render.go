package console

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"html/template"
	"io/fs"
	"log/slog"
	"net/http"
	"path"
	"strings"
	"time"

	"seckill/internal/problem"
)

//go:embed templates
var templateFiles embed.FS

// notices is what a page can say of the action that led to it. A link carries only the key,
// so that nobody can make the console say something else.
var notices = map[string]string{
	"retry":       "The transaction is due for a retry now.",
	"retry-all":   "Every unfinished transaction is due for a retry now.",
	"create":      "The sale was created.",
	"edit":        "The sale was saved. Earlier purchases keep their price.",
	"restock":     "The stock was changed.",
	"pause":       "The sale is paused. Queued purchases still settle.",
	"resume":      "The sale was resumed.",
	"close":       "The sale has ended. Its orders can still be paid.",
	"refund":      "The refund is recorded as made.",
	"subscribe":   "The subscriber was added.",
	"unsubscribe": "The subscriber was removed.",
	"delete":      "The topic was deleted.",
	"nothing":     "Nothing was done, because your login had ended. Log in and do it again.",
}

// handler writes a page, or returns the error to show instead.
type handler func(http.ResponseWriter, *http.Request) error

// view is a page about to be rendered.
type view struct {
	Template string
	Title    string
	// Section is the entry of the navigation that the page belongs to.
	Section string
	// Problem is shown above the page, and sets its status.
	Problem error
	Data    any
}

// parseTemplates pairs each page with the layout and the parts that pages share.
func parseTemplates() (map[string]*template.Template, error) {
	pages, err := fs.Glob(templateFiles, "templates/pages/*.html")
	parsed := map[string]*template.Template{}
	for _, page := range pages {
		one, parseErr := template.New("layout.html").Funcs(functions).ParseFS(templateFiles, "templates/*.html", page)
		parsed[strings.TrimSuffix(path.Base(page), ".html")], err = one, errors.Join(err, parseErr)
	}
	return parsed, err
}

func (s *Service) serve(timeout time.Duration, handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), timeout)
		defer cancel()
		r = r.WithContext(ctx)
		err := r.ParseForm()
		if err != nil {
			err = problem.New(problem.Invalid, "the form cannot be read: %v", err)
		} else {
			err = handle(w, r)
		}
		if err == nil {
			return
		}
		if err := s.render(w, r, view{Template: "error", Title: http.StatusText(statusOf(err)), Problem: err, Data: isOutage(err)}); err != nil {
			slog.Error("the console cannot render a page", "error", err)
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
}

func (s *Service) render(w http.ResponseWriter, r *http.Request, page view) error {
	var html bytes.Buffer
	if err := s.templates[page.Template].Execute(&html, struct {
		view
		Notice string
	}{page, notices[r.URL.Query().Get("done")]}); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(statusOf(page.Problem))
	_, _ = html.WriteTo(w) // fails only when the browser has gone
	return nil
}

func redirect(w http.ResponseWriter, r *http.Request, to string) error {
	http.Redirect(w, r, to, http.StatusSeeOther)
	return nil
}

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*problem.Error](err); ok {
		return refusal.Status
	}
	if err != nil {
		return http.StatusServiceUnavailable
	}
	return http.StatusOK
}

// isOutage tells an error after which nothing is known from a refusal, which changed nothing.
func isOutage(err error) bool { return statusOf(err) >= http.StatusInternalServerError }
