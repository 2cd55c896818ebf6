package shopapi

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

const firstYear, lastYear = 1970, 9999

var (
	errTime = errors.New("write a time like 2030-11-11T20:00:00+08:00 or 2030-11-11T12:00:00Z")
	errYear = fmt.Errorf("must be in the years %d to %d", firstYear, lastYear)
)

// ParseTime reads RFC 3339, also with a space for its T or without seconds. It never guesses a zone.
func ParseTime(text string) (time.Time, error) {
	tidy := strings.ToUpper(strings.Replace(strings.TrimSpace(text), " ", "T", 1))
	for _, clock := range []string{"T15:04:05", "T15:04", ""} {
		for _, zone := range []string{"Z07:00", "Z0700", " Z07:00", " Z0700"} {
			if parsed, err := time.Parse(time.DateOnly+clock+zone, tidy); err == nil && clock != "" {
				if year := parsed.UTC().Year(); year < firstYear || year > lastYear {
					return time.Time{}, errYear
				}
				return parsed.UTC(), nil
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

// End tells a missing ends_at, which changes nothing, from null, which removes the sale's end.
type End struct {
	Set bool
	At  *time.Time
}

// MarshalJSON writes the time, or null.
func (e End) MarshalJSON() ([]byte, error) {
	if e.At == nil {
		return []byte("null"), nil
	}
	return e.At.MarshalJSON()
}

// UnmarshalJSON reads a time, or null.
func (e *End) UnmarshalJSON(text []byte) error {
	*e = End{Set: true}
	if string(text) == "null" {
		return nil
	}
	e.At = new(time.Time)
	return decodeTime(text, e.At)
}
