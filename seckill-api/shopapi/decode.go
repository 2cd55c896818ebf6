package shopapi

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"seckill/internal/problem"
)

var strict = json.JoinOptions(json.RejectUnknownMembers(true), json.WithUnmarshalers(json.UnmarshalFunc(decodeTime)))

// Decode reads a request's body into the struct that into points to. An empty body sets nothing.
// Its error is an invalid problem that names the field.
func Decode(body []byte, into any) error {
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	if len(bytes.TrimSpace(body)) == 0 {
		return nil
	}
	err := json.Unmarshal(body, into, strict)
	if err == nil {
		return nil
	}
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return problem.New(problem.Invalid, "%s: %s", fieldAt(wrong.JSONPointer), explain(wrong, into))
	}
	broken, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !ok:
		return problem.New(problem.Invalid, "body: %v", err)
	case errors.Is(err, jsontext.ErrDuplicateName):
		return problem.New(problem.Invalid, "%s: is given twice", fieldAt(broken.JSONPointer))
	case errors.Is(err, io.ErrUnexpectedEOF):
		return problem.New(problem.Invalid, "body: the JSON is cut short")
	}
	at := min(int(broken.ByteOffset), len(body))
	line := 1 + bytes.Count(body[:at], []byte("\n"))
	return problem.New(problem.Invalid, "%s: not valid JSON on line %d: %v%s", fieldAt(broken.JSONPointer), line, broken.Err, hint(body[at:]))
}

// hint names the usual slips of typing JSON, by the character at which the parser stopped.
func hint(rest []byte) string {
	switch first, _ := utf8.DecodeRune(rest); first {
	case ',':
		return " (no comma may follow the last field)"
	case '/', '#':
		return " (JSON has no comments)"
	case '\'', '“', '”':
		return " (JSON takes only straight double quotes)"
	}
	return ""
}

func fieldAt(pointer jsontext.Pointer) string {
	if pointer == "" {
		return "body"
	}
	return strings.Join(slices.Collect(pointer.Tokens()), ".")
}

func explain(wrong *json.SemanticError, into any) string {
	switch {
	case errors.Is(wrong.Err, json.ErrUnknownName):
		var known []string
		for field := range reflect.TypeOf(into).Elem().Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			known = append(known, name)
		}
		if len(known) == 0 {
			return "unknown field; this request takes none"
		}
		return "unknown field; the fields are " + strings.Join(known, ", ")
	case errors.Is(wrong.Err, errTime):
		return wrong.Err.Error()
	case wrong.GoType.Kind() == reflect.String:
		return "must be a string"
	case wrong.GoType.Kind() == reflect.Bool:
		return "must be true or false"
	case wrong.GoType.Kind() == reflect.Int, wrong.GoType.Kind() == reflect.Int64:
		return "must be a whole number within its limits, with no quotes, point or exponent"
	default:
		return "must be a JSON object"
	}
}

var errTime = errors.New("write a time like 2030-11-11T20:00:00+08:00 or 2030-11-11T12:00:00Z")

// ParseTime reads RFC 3339, also with a space for its T or without seconds. It never guesses a zone.
func ParseTime(text string) (time.Time, error) {
	tidy := strings.ToUpper(strings.Replace(strings.TrimSpace(text), " ", "T", 1))
	for _, clock := range []string{"T15:04:05", "T15:04", ""} {
		for _, zone := range []string{"Z07:00", "Z0700", " Z07:00", " Z0700"} {
			if parsed, err := time.Parse(time.DateOnly+clock+zone, tidy); err == nil && clock != "" {
				return parsed, nil
			}
		}
		if _, err := time.Parse(time.DateOnly+clock, tidy); err == nil {
			return time.Time{}, fmt.Errorf("%q has no time zone; %w", text, errTime)
		}
	}
	return time.Time{}, fmt.Errorf("%.60q is not a time in RFC 3339; %w", text, errTime)
}

func decodeTime(value []byte, into *time.Time) (err error) {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return fmt.Errorf("must be a string; %w", errTime)
	}
	*into, err = ParseTime(text)
	return err
}
