// Package problem holds the errors that callers can act on. Each has a stable code,
// which crosses every service boundary unchanged.
package problem

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Code names a kind of error. Clients switch on it.
type Code string

// The codes of the HTTP API.
const (
	Invalid          Code = "invalid"
	Unauthorized     Code = "unauthorized"
	Forbidden        Code = "forbidden"
	NotEligible      Code = "not_eligible"
	NotFound         Code = "not_found"
	MethodNotAllowed Code = "method_not_allowed"
	TooLarge         Code = "too_large"
	SoldOut          Code = "sold_out"
	NotEnoughStock   Code = "not_enough_stock"
	LimitReached     Code = "limit_reached"
	NotStarted       Code = "not_started"
	Paused           Code = "paused"
	Ended            Code = "ended"
	PriceChanged     Code = "price_changed"
	DrawOnly         Code = "draw_only"
	DrawClosed       Code = "draw_closed"
	Conflict         Code = "conflict"
	RefundDue        Code = "refund_due"
	CursorExpired    Code = "cursor_expired"
	KeyReused        Code = "key_reused"
	RateLimited      Code = "rate_limited"
	Unavailable      Code = "unavailable"
)

// statuses has every code, with the HTTP status that goes with it.
var statuses = map[Code]int{
	Invalid:          http.StatusBadRequest,
	Unauthorized:     http.StatusUnauthorized,
	Forbidden:        http.StatusForbidden,
	NotEligible:      http.StatusForbidden,
	NotFound:         http.StatusNotFound,
	MethodNotAllowed: http.StatusMethodNotAllowed,
	TooLarge:         http.StatusRequestEntityTooLarge,
	SoldOut:          http.StatusConflict,
	NotEnoughStock:   http.StatusConflict,
	LimitReached:     http.StatusConflict,
	NotStarted:       http.StatusConflict,
	Paused:           http.StatusConflict,
	Ended:            http.StatusConflict,
	PriceChanged:     http.StatusConflict,
	DrawOnly:         http.StatusConflict,
	DrawClosed:       http.StatusConflict,
	Conflict:         http.StatusConflict,
	RefundDue:        http.StatusConflict,
	CursorExpired:    http.StatusGone,
	KeyReused:        http.StatusUnprocessableEntity,
	RateLimited:      http.StatusTooManyRequests,
	Unavailable:      http.StatusServiceUnavailable,
}

// Codes lists the codes.
func Codes() []Code { return slices.Sorted(maps.Keys(statuses)) }

// Status is the HTTP status that goes with the code. A code that this version does not know is a conflict.
func (c Code) Status() int { return cmp.Or(statuses[c], http.StatusConflict) }

// Error is an RFC 9457 problem.
type Error struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   Code   `json:"code"`
	Detail string `json:"detail"`
	// Errors lists what Detail says of an invalid request, field by field.
	Errors []FieldError `json:"errors,omitzero"`
}

// FieldError is what is wrong with one field, parameter or header of a request.
type FieldError struct {
	Field  string `json:"field"`
	Detail string `json:"detail"`
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Detail }

// New returns a problem whose detail is safe to show to the caller.
func New(code Code, format string, args ...any) *Error {
	status := code.Status()
	return &Error{Title: http.StatusText(status), Status: status, Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Field returns the problem of a request whose field, parameter or header is wrong.
func Field(name, format string, args ...any) *Error {
	return Fields(FieldError{Field: fmt.Sprintf("%.100s", name), Detail: fmt.Sprintf(format, args...)})
}

// Fields returns the problem of a request with several wrong fields.
func Fields(wrong ...FieldError) *Error {
	details := make([]string, len(wrong))
	for i, field := range wrong {
		details[i] = field.Field + ": " + field.Detail
	}
	invalid := New(Invalid, "%s", strings.Join(details, "; "))
	invalid.Errors = wrong
	return invalid
}

// Is reports whether err is, or wraps, a problem with the code.
func Is(err error, code Code) bool {
	found, ok := errors.AsType[*Error](err)
	return ok && found.Code == code
}
