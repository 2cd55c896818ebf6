package shopapi

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"seckill/internal/problem"
)

var strict = json.JoinOptions(json.RejectUnknownMembers(true), json.WithUnmarshalers(json.UnmarshalFunc(decodeTime)))

// Decode reads a request's body into the value that into points to. An empty body sets nothing.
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
		return problem.Field(fieldAt(wrong.JSONPointer), "%s", explain(wrong))
	}
	broken, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !ok:
		return problem.Field("body", "%v", err)
	case errors.Is(err, jsontext.ErrDuplicateName):
		return problem.Field(fieldAt(broken.JSONPointer), "is given twice")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return problem.Field("body", "the JSON is cut short")
	}
	at := min(int(broken.ByteOffset), len(body))
	line := 1 + bytes.Count(body[:at], []byte("\n"))
	return problem.Field(fieldAt(broken.JSONPointer), "not valid JSON on line %d: %v%s", line, broken.Err, hint(body[at:]))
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

func explain(wrong *json.SemanticError) string {
	switch {
	case errors.Is(wrong.Err, json.ErrUnknownName):
		var known []string
		for field := range wrong.GoType.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			known = append(known, name)
		}
		if len(known) == 0 {
			return "unknown field; this request takes none"
		}
		return "unknown field; the fields are " + strings.Join(known, ", ")
	case errors.Is(wrong.Err, errTime), errors.Is(wrong.Err, errYear):
		return wrong.Err.Error()
	case wrong.GoType.Kind() == reflect.String:
		return "must be a string"
	case wrong.GoType.Kind() == reflect.Bool:
		return "must be true or false"
	case wrong.GoType.Kind() == reflect.Int, wrong.GoType.Kind() == reflect.Int64:
		return "must be a whole number within its limits, with no quotes, point or exponent"
	case wrong.GoType.Kind() == reflect.Slice:
		return "must be a JSON array"
	default:
		return "must be a JSON object"
	}
}
