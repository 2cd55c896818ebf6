// Package problem holds the errors that callers can act on. Each has a stable code,
// which crosses every service boundary unchanged.
package problem

import (
	"errors"
	"fmt"
	"net/http"
)

// Code names a kind of error. Clients switch on it.
type Code string

// The codes of the HTTP API.
const (
	Invalid          Code = "invalid"
	Unauthorized     Code = "unauthorized"
	Forbidden        Code = "forbidden"
	NotFound         Code = "not_found"
	MethodNotAllowed Code = "method_not_allowed"
	TooLarge         Code = "too_large"
	SoldOut          Code = "sold_out"
	NotEnoughStock   Code = "not_enough_stock"
	LimitReached     Code = "limit_reached"
	NotStarted       Code = "not_started"
	Paused           Code = "paused"
	Ended            Code = "ended"
	Conflict         Code = "conflict"
	RefundDue        Code = "refund_due"
	KeyReused        Code = "key_reused"
	RateLimited      Code = "rate_limited"
	Unavailable      Code = "unavailable"
)

// Status is the HTTP status that goes with the code.
func (c Code) Status() int {
	switch c {
	case Invalid:
		return http.StatusBadRequest
	case Unauthorized:
		return http.StatusUnauthorized
	case Forbidden:
		return http.StatusForbidden
	case NotFound:
		return http.StatusNotFound
	case MethodNotAllowed:
		return http.StatusMethodNotAllowed
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	case KeyReused:
		return http.StatusUnprocessableEntity
	case RateLimited:
		return http.StatusTooManyRequests
	case Unavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusConflict
	}
}

// Error is an RFC 9457 problem.
type Error struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   Code   `json:"code"`
	Detail string `json:"detail"`
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Detail }

// New returns a problem whose detail is safe to show to the caller.
func New(code Code, format string, args ...any) *Error {
	status := code.Status()
	return &Error{Title: http.StatusText(status), Status: status, Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Is reports whether err is, or wraps, a problem with the code.
func Is(err error, code Code) bool {
	found, ok := errors.AsType[*Error](err)
	return ok && found.Code == code
}
