package console

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"seckill/console/inspect"
	"seckill/internal/problem"
	"seckill/orchestrator/dtmapi"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

const (
	pageTimeout = 10 * time.Second
	// An audit and an export read every row of a sale.
	wholeSaleTimeout = 10 * time.Minute
)

// visit is one request, with who made it. A handler writes a page, or returns the error to show instead.
type visit struct {
	*http.Request
	service *Service
	writer  http.ResponseWriter
	// ctx ends after pageTimeout. The request's own context has no deadline.
	ctx    context.Context //nolint:containedctx // a visit lasts for one request
	member shopapi.Me
	// shop calls the API with the member's own token, so the API knows who acts.
	shop shopapi.Client
	dtm  dtmapi.Client
	zone *time.Location
	// unrecorded is set once an action has gone ahead without its event.
	unrecorded bool
}

func (s *Service) serve(route route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), pageTimeout)
		defer cancel()
		v := &visit{Request: r, service: s, writer: w, ctx: ctx, shop: shopapi.Client{URL: s.config.APIURL}, dtm: s.config.DTM, zone: zoneOf(r)}
		err := v.follow(route)
		if err == nil {
			return
		}
		if err := v.render(view{Template: "error", Title: http.StatusText(statusOf(err)), Problem: err, Data: isOutage(err)}); err != nil {
			slog.Error("the console cannot render a page", "error", err)
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
}

func (v *visit) follow(route route) error {
	if err := v.ParseForm(); err != nil {
		return problem.New(problem.Invalid, "the form cannot be read: %v", err)
	}
	if route.role == shopapi.Anyone {
		return route.handle(v)
	}
	err := v.identify(v.cookieToken())
	switch {
	case problem.Is(err, problem.Unauthorized):
		return v.sendToLogin(route)
	case err != nil:
		return err
	case !v.member.Role.Covers(route.role):
		return problem.New(problem.Forbidden, "this needs the role %s, and yours is %s; nothing was done", route.role, v.member.Role)
	}
	v.shop.Reason = strings.TrimSpace(v.PostFormValue(reasonField.Name))
	return route.handle(v)
}

func (v *visit) isPost() bool { return v.Method == http.MethodPost }

// redirect leads to a page of the console, which then shows the notice with the given key, if any.
func (v *visit) redirect(to, notice string) error {
	if v.unrecorded {
		notice = "unrecorded"
	}
	if notice != "" {
		to = withParameter(to, "done", notice)
	}
	http.Redirect(v.writer, v.Request, to, http.StatusSeeOther)
	return nil
}

// here is the address of this page, to come back to.
func (v *visit) here() string { return withParameter(v.URL.RequestURI(), "done", "") }

// back is the page that the visitor came from, with its filter and its place in the list.
func (v *visit) back(otherwise string) string {
	return localPath(v.URL.Query().Get("back"), otherwise)
}

// withParameter sets one parameter of an address, or removes it if the value is empty.
func withParameter(address, name, value string) string {
	path, rawQuery, _ := strings.Cut(address, "?")
	query, _ := url.ParseQuery(rawQuery)
	if query.Set(name, value); value == "" {
		query.Del(name)
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}

// localPath keeps a link that someone else made from leading to another site.
func localPath(path, otherwise string) string {
	_, err := url.ParseRequestURI(path)
	if err != nil || !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.Contains(path, `\`) {
		return otherwise
	}
	return path
}

// controls changes things in DTM. While the event log is down, a member of staff is refused. The operator token
// is the way to act in an outage, so it goes ahead: the console's log has the action, and the next page says so.
func (v *visit) controls() inspect.Controls {
	return inspect.Controls{DTM: v.dtm, Shop: v.shop, Unrecorded: func(action shopapi.DTMAction, outage error) error {
		if v.member.Name != orderapi.ActorOperator {
			return problem.New(problem.Unavailable, "nothing was done, because the event log cannot record it: %s. The operator token can act without the log", explain(outage))
		}
		slog.Error("an action is missing from the event log", "actor", v.member.Name, "action", action, "reason", v.shop.Reason, "error", outage)
		v.unrecorded = true
		return nil
	}}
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
