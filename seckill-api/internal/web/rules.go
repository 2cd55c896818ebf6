package web

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"

	"seckill/internal/problem"
)

const (
	maxFaultsShown = 20
	missingField   = "missing "
)

// Huma keeps its error type and its wording in package variables.
func init() {
	huma.NewError = func(_ int, _ string, faults ...error) huma.StatusError {
		return humaError{*invalid(faults)}
	}
	huma.ErrorFormatter = func(format string, args ...any) string {
		if limit, ok := args[0].(float64); ok {
			return fmt.Sprintf(format, strconv.FormatFloat(limit, 'f', -1, 64)) // 1000000, not 1e+06
		}
		return fmt.Sprintf(format, args...)
	}
	huma.DefaultArrayNullable = false
	huma.ValidateStrictCasing = true // shopapi.Decode has refused a name in another case
	validation.MsgExpectedRequiredProperty = missingField + "%s"
	validation.MsgExpectedOneOf = "must be one of %s"
	validation.MsgExpectedMinimumNumber = "must be at least %v"
	validation.MsgExpectedMaximumNumber = "must be at most %v"
	validation.MsgExpectedMaxLength = "must be at most %d long"
	validation.MsgExpectedMaxItems = "must have at most %d items"
	validation.MsgExpectedMaxProperties = "must have at most %d pairs"
	validation.MsgExpectedBePattern = "must be %s"
}

// Problem is problem.Error under the name that the OpenAPI document gives it.
type Problem = problem.Error

// humaError is a problem with the methods by which huma writes an error.
type humaError struct{ Problem }

func (e humaError) Error() string           { return e.Detail }
func (e humaError) GetStatus() int          { return e.Status }
func (humaError) ContentType(string) string { return problem.ContentType }

// invalid makes one problem of the faults that huma has found, with the first fault of each field.
func invalid(faults []error) *problem.Error {
	var fields []problem.FieldError
	for _, fault := range faults {
		wrong := explain(fault)
		if len(fields) < maxFaultsShown && !slices.ContainsFunc(fields, func(f problem.FieldError) bool { return f.Field == wrong.Field }) {
			fields = append(fields, wrong)
		}
	}
	return problem.Fields(fields...)
}

func explain(fault error) problem.FieldError {
	if own, ok := errors.AsType[*problem.Error](fault); ok && len(own.Errors) > 0 {
		return own.Errors[0]
	}
	found, ok := errors.AsType[*huma.ErrorDetail](fault)
	if !ok {
		return problem.FieldError{Field: "body", Detail: fault.Error()}
	}
	location, detail := found.Location, found.Message
	if missing, ok := strings.CutPrefix(detail, missingField); ok { // huma reports it at the object that lacks it
		location, detail = location+"."+missing, "is required"
	} else if found.Value == nil || found.Value == "" {
		detail = "is required"
	}
	_, field, _ := strings.Cut(location, ".") // drops "body", "query" or "header"
	return problem.FieldError{Field: cmp.Or(field, location), Detail: detail}
}
