package web

import (
	"context"
	"io"
	"net/url"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/labstack/echo/v4"

	"seckill/internal/page"
	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
)

const keyHeader = "Idempotency-Key"

var (
	errTooLarge = problem.New(problem.TooLarge, "the body is over %d bytes", maxBodyBytes)
	errNoSale   = problem.New(problem.NotFound, "there is no such sale: %s", saleIDRule)
)

// call is one admitted request.
type call struct {
	echo.Context
	// buyer is empty unless the route is for buyers.
	buyer string
	// sale is the path's, if it has one.
	sale  string
	query url.Values
}

func (c call) ctx() context.Context { return c.Request().Context() }

// readTarget decodes the path's values and the query.
func (c *call) readTarget() (err error) {
	target, values := c.Request().URL, c.ParamValues()
	for i, name := range c.ParamNames() {
		// Echo routes by the raw path when it has one, as with %2F, and leaves its values escaped.
		if target.RawPath != "" {
			values[i], _ = url.PathUnescape(values[i]) // net/http has refused bad escapes
		}
		switch {
		case name == "sale" && isSaleID(values[i]):
			c.sale = values[i]
		case name == "sale" && c.Request().Method == put:
			return invalid("sale", "%s", saleIDRule)
		case name == "sale":
			return errNoSale
		case len(values[i]) > maxIDBytes || !utf8.ValidString(values[i]):
			return problem.New(problem.NotFound, "nothing has this %s", name)
		}
	}
	if target.RawQuery == "" {
		return nil
	}
	// A filter that is dropped for being malformed would widen the list without a word.
	if c.query, err = url.ParseQuery(target.RawQuery); err != nil {
		return invalid("query", "%v", err)
	}
	for name, given := range c.query {
		if len(given) > 1 || !utf8.ValidString(given[0]) {
			return invalid(name, "must be given once, in UTF-8")
		}
	}
	return nil
}

func readBody[Body any](c call) (none Body, err error) {
	r := c.Request()
	if r.ContentLength == 0 {
		return none, nil
	}
	if r.ContentLength > maxBodyBytes {
		return none, errTooLarge
	}
	text, err := io.ReadAll(io.LimitReader(r.Body, maxBodyBytes+1))
	if err != nil {
		return none, invalid("body", "did not arrive whole")
	}
	if len(text) > maxBodyBytes {
		return none, errTooLarge
	}
	body := new(Body)
	err = shopapi.Decode(text, body)
	return *body, err
}

// key returns the idempotency key, or "" if none was sent.
func (c call) key() (string, error) {
	keys := c.Request().Header[keyHeader]
	switch len(keys) {
	case 0:
		return "", nil
	case 1:
		return keys[0], checkText(keyHeader, keys[0], 1, maxKeyBytes)
	default:
		return "", invalid(keyHeader, "is given twice")
	}
}

func (c call) wait() (time.Duration, error) {
	text := c.query.Get("wait")
	if text == "" {
		return 0, nil
	}
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds >= 0 && seconds <= maxWaitSeconds {
		return time.Duration(seconds * float64(time.Second)), nil
	}
	return 0, invalid("wait", "must be a number of seconds from 0 to %d", maxWaitSeconds)
}

func (c call) page() (request page.Request, err error) {
	request.Cursor = c.query.Get("cursor")
	if text := c.query.Get("limit"); text != "" {
		if request.Limit, err = strconv.Atoi(text); err != nil || request.Limit < 1 || request.Limit > page.MaxLimit {
			return request, invalid("limit", "must be a whole number from 1 to %d", page.MaxLimit)
		}
	}
	return request, nil
}

// statusFilter reads the query's status, which may be missing.
func statusFilter[Status ~string](c call, known []Status) (Status, error) {
	status := Status(c.query.Get("status"))
	if status != "" && !slices.Contains(known, status) {
		return "", invalid("status", "must be one of %v", known)
	}
	return status, nil
}
