package web

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"

	"seckill/internal/problem"
)

const maxFaultsShown = 10

// Huma keeps its error type and its wording in package variables.
func init() {
	huma.NewError = func(_ int, message string, faults ...error) huma.StatusError {
		return humaError{*invalid(message, faults)}
	}
	huma.ErrorFormatter = func(format string, args ...any) string {
		if limit, ok := args[0].(float64); ok {
			return fmt.Sprintf(format, strconv.FormatFloat(limit, 'f', -1, 64)) // 1000000, not 1e+06
		}
		return fmt.Sprintf(format, args...)
	}
	huma.DefaultArrayNullable = false
	validation.MsgExpectedRequiredProperty = "%s: is required"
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
func invalid(message string, faults []error) *problem.Error {
	var fields, details []string
	for _, fault := range faults {
		detail := explain(fault)
		if field, _, _ := strings.Cut(detail, ":"); !slices.Contains(fields, field) && len(details) < maxFaultsShown {
			fields, details = append(fields, field), append(details, detail)
		}
	}
	return problem.New(problem.Invalid, "%s", cmp.Or(strings.Join(details, "; "), message))
}

// explain writes a fault as its field's name, a colon and what is wrong.
func explain(fault error) string {
	if own, ok := errors.AsType[*problem.Error](fault); ok {
		return own.Detail
	}
	found, ok := errors.AsType[*huma.ErrorDetail](fault)
	if !ok {
		return fault.Error()
	}
	_, field, inField := strings.Cut(found.Location, ".") // drops "body", "query" or "header"
	switch {
	case !inField:
		return found.Message
	case found.Value == nil || found.Value == "":
		return field + ": is required"
	}
	return field + ": " + found.Message
}

// checkBytes applies each maxLength tag under value to the text's bytes, which is what the columns are
// measured in. JSON Schema counts characters, as does a field with the tag unit:"characters".
func checkBytes(value reflect.Value) error {
	switch value = reflect.Indirect(value); value.Kind() {
	case reflect.Slice:
		for i := range value.Len() {
			if err := checkBytes(value.Index(i)); err != nil {
				return err
			}
		}
	case reflect.Struct:
		for i := range value.NumField() {
			if err := checkFieldBytes(value.Type().Field(i), reflect.Indirect(value.Field(i))); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkFieldBytes(field reflect.StructField, value reflect.Value) error {
	switch {
	case !field.IsExported():
		return nil
	case value.Kind() != reflect.String:
		return checkBytes(value)
	}
	most, err := strconv.Atoi(field.Tag.Get("maxLength"))
	if err != nil || value.Len() <= most || field.Tag.Get("unit") == "characters" {
		return nil
	}
	name, _, _ := strings.Cut(cmp.Or(field.Tag.Get("json"), field.Tag.Get("query"), field.Tag.Get("path")), ",")
	return problem.Field(name, "must be at most %d bytes of UTF-8", most)
}
