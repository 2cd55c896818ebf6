package console

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"seckill/internal/redact"
)

// These read what was typed into a form. An empty field reads as nil, and a mistake is noted beside its field.

func (f *form) text(name string) string { return strings.TrimSpace(f.Values.Get(name)) }

// changed ignores spacing, because a browser rewrites line breaks.
func (f *form) changed(name string) bool {
	return !slices.Equal(strings.Fields(f.text(name)), strings.Fields(f.text("old_"+name)))
}

func (f *form) ticked(name string) bool { return f.text(name) != "" }

func (f *form) list(name string) []string {
	return strings.FieldsFunc(f.text(name), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func readField[T any](f *form, name string, parse func(string) (T, error)) *T {
	if f.text(name) == "" {
		return nil
	}
	value, err := parse(f.text(name))
	if f.check(name, err); err != nil {
		return nil
	}
	return &value
}

func (f *form) number(name string, least int64) *int64 {
	return readField(f, name, func(text string) (int64, error) { return parseNumber(text, least) })
}

func (f *form) count(name string, least int64) *int {
	if number := f.number(name, least); number != nil {
		return new(int(*number))
	}
	return nil
}

func (f *form) money(name, currencyCode string) *int64 {
	return readField(f, name, func(text string) (int64, error) { return parseMoney(text, currencyCode) })
}

func (f *form) time(name string) *time.Time {
	return readField(f, name, func(text string) (time.Time, error) { return parsePicked(text, f.Zone) })
}

// secretURL reads a URL. If that has credentials, the form does not show it again, even after a mistake.
func (f *form) secretURL(name string) string {
	address := f.text(name)
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		f.check(name, errors.New("must start with http:// or https://"))
	} else if !redact.IsWholeInText(address) {
		f.check(name, errors.New("must have its spaces, quotes and angle brackets percent-encoded"))
	}
	if redact.URL(address) != address {
		f.Values.Del(name)
	}
	return address
}

func parseNumber(text string, least int64) (int64, error) {
	number, err := strconv.ParseInt(strings.ReplaceAll(text, ",", ""), 10, 64)
	switch {
	case err != nil || !typedNumber.MatchString(text):
		return 0, errors.New("must be a whole number")
	case number < least:
		return 0, fmt.Errorf("must be at least %d", least)
	}
	return number, nil
}

func checkbox(on bool) string {
	if on {
		return "on"
	}
	return ""
}
