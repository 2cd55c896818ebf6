package console

import (
	"cmp"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
)

// Numbers may be typed as the console shows them. In "19,99" the comma is not a group's.
var grouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+$`)

// form reads what an operator typed, and keeps the first mistake. An empty field reads as nil.
type form struct {
	values url.Values
	err    error
}

func (f *form) text(name string) string { return strings.TrimSpace(f.values.Get(name)) }

// changed compares a field with the hidden one that holds what the form began with.
func (f *form) changed(name string) bool { return f.text(name) != f.text("old_"+name) }

func (f *form) fail(name, why string) {
	f.err = cmp.Or[error](f.err, problem.New(problem.Invalid, "%s: %s", name, why))
}

func (f *form) number(name string) *int64 {
	text := f.text(name)
	if text == "" {
		return nil
	}
	if grouped.MatchString(text) {
		text = strings.ReplaceAll(text, ",", "")
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		f.fail(name, "must be a whole number; money is in minor units, so 19.99 is 1999")
	}
	return &number
}

func (f *form) count(name string) *int {
	if number := f.number(name); number != nil {
		return new(int(*number))
	}
	return nil
}

func (f *form) time(name string) *time.Time {
	if f.text(name) == "" {
		return nil
	}
	parsed, err := shopapi.ParseTime(f.text(name))
	if err != nil {
		f.fail(name, err.Error())
	}
	return &parsed
}
