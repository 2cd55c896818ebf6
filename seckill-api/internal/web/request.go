package web

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"seckill/internal/problem"
	"seckill/order-svc/orderapi"
	"seckill/seckill-api/shopapi"
)

const (
	maxBodyBytes = 16 << 10
	// The terms of a sale may list hundreds of variants.
	maxTermsBytes     = 512 << 10
	maxSaleIDBytes    = 64
	maxPathValueBytes = 128
)

func errTooLarge(most int64) error {
	return problem.New(problem.TooLarge, "the body is over %d bytes", most)
}

// target is what a request says in its URL and headers, besides the values in its path.
type target struct {
	query url.Values
	key   shopapi.Key
}

func readTarget(c echo.Context, op *huma.Operation) (t target, err error) {
	if err := decodePath(c); err != nil {
		return t, err
	}
	if t.query, err = readQuery(c.Request(), op); err != nil {
		return t, err
	}
	if len(t.query.Get(shopapi.ReasonParameter)) > orderapi.MaxReasonBytes {
		return t, problem.Field(shopapi.ReasonParameter, "must be at most %d bytes of UTF-8", orderapi.MaxReasonBytes)
	}
	switch keys := c.Request().Header[shopapi.KeyHeader]; {
	case len(keys) == 0 || c.Request().Method != http.MethodPost:
	case len(keys) > 1:
		err = problem.Field(shopapi.KeyHeader, "is given twice")
	default:
		t.key, err = shopapi.ParseKey(keys[0])
	}
	return t, err
}

// decodePath decodes the path's values in place. One that nothing could be named is not found,
// unless the request would create it.
func decodePath(c echo.Context) error {
	values := c.ParamValues()
	for i, name := range c.ParamNames() {
		// Echo routes by the raw path when it has one, as with %2F, and leaves its values escaped.
		if c.Request().URL.RawPath != "" {
			values[i], _ = url.PathUnescape(values[i]) // net/http has refused bad escapes
		}
		valid, rule := len(values[i]) <= maxPathValueBytes && utf8.ValidString(values[i]), "must be at most 128 bytes of UTF-8"
		if name == "sale" {
			valid, rule = isSaleID(values[i]), "an id is 1 to 64 letters, digits and _ . -, and not only dots"
		}
		switch {
		case valid:
		case c.Request().Method == http.MethodPut:
			return problem.Field(name, "%s", rule)
		default:
			return problem.New(problem.NotFound, "there is no such %s: %s", name, rule)
		}
	}
	return nil
}

func isSaleID(id string) bool {
	foreign := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '.' && r != '-'
	}
	return len(id) <= maxSaleIDBytes && strings.Trim(id, ".") != "" && !strings.ContainsFunc(id, foreign)
}

// readQuery refuses a parameter that it would otherwise drop, since a dropped filter widens a list and
// a dropped option changes a write. Only reads outside /v1/admin may carry others, as cache busters do.
func readQuery(r *http.Request, op *huma.Operation) (url.Values, error) {
	if r.URL.RawQuery == "" {
		return nil, nil
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, problem.Field("query", "%v", err)
	}
	strict := op.Method != http.MethodGet || strings.HasPrefix(op.Path, "/v1/admin/")
	for name, given := range query {
		declared := slices.ContainsFunc(op.Parameters, func(p *huma.Param) bool { return p.In == "query" && p.Name == name })
		switch {
		case strict && !declared:
			return nil, problem.Field(name, "unknown query parameter; /openapi.json lists what this route takes")
		case len(given) > 1 || !utf8.ValidString(given[0]):
			return nil, problem.Field(name, "must be given once, in UTF-8")
		}
	}
	return query, nil
}

// readBody returns nil for a body that says nothing.
func readBody(r *http.Request, most int64) ([]byte, error) {
	if r.ContentLength == 0 {
		return nil, nil
	}
	if r.ContentLength > most {
		return nil, errTooLarge(most)
	}
	text, err := io.ReadAll(io.LimitReader(r.Body, most+1))
	if err != nil {
		return nil, problem.Field("body", "did not arrive whole")
	}
	if int64(len(text)) > most {
		return nil, errTooLarge(most)
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if said := bytes.TrimSpace(text); len(said) == 0 || string(said) == "null" {
		return nil, nil
	}
	return text, nil
}
