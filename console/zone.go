package console

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"time"
	_ "time/tzdata" // a container may have no time zones of its own

	"seckill/seckill-api/shopapi"
)

const (
	// The pages' script sets this cookie to the browser's zone, unless the visitor has chosen one.
	zoneCookie   = "seckill_zone"
	zoneLifetime = 365 * 24 * time.Hour

	// A browser's picker leaves out seconds that are zero.
	pickerMinutes = "2006-01-02T15:04"
	pickerSeconds = "2006-01-02T15:04:05"
)

func zoneOf(r *http.Request) *time.Location {
	if cookie, err := r.Cookie(zoneCookie); err == nil {
		if zone, err := loadZone(cookie.Value); err == nil {
			return zone
		}
	}
	return time.UTC
}

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, errors.New("must be the name of a time zone, like Asia/Shanghai or UTC")
	}
	return zone, nil
}

var apiTime = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)`)

// inZone rewrites each time that the API has put into a text, as the visitor's clock shows it.
func (v *visit) inZone(text string) string {
	return apiTime.ReplaceAllStringFunc(text, func(written string) string {
		if at, err := time.Parse(time.RFC3339, written); err == nil {
			return v.clock(at)
		}
		return written
	})
}

// pickerZone is the zone that a form's times were labelled with. Another tab may have changed the cookie since.
func (v *visit) pickerZone() *time.Location {
	if zone, err := loadZone(v.FormValue("zone")); err == nil && v.FormValue("zone") != "" {
		return zone
	}
	return v.zone
}

func (v *visit) chooseZone() error {
	f := &form{
		Title: "Time zone", Intro: []string{"This browser shows and takes all times in the zone that you choose."}, Button: "Save", Back: v.back(homePath),
		Fields: []field{{Name: "name", Label: "Zone", Kind: "zone", Initial: v.zone.String(), Required: true, Hint: "Type a city, like Asia/Shanghai."}},
	}
	return v.ask(f, func() error {
		zone, err := loadZone(f.text("name"))
		if f.check("name", err); f.hasMistakes() {
			return errMistakes
		}
		v.setCookie(&http.Cookie{Name: zoneCookie, Value: zone.String()}, zoneLifetime)
		return v.redirect(f.Back, "")
	})
}

// parsePicked reads a picker's time in zone. A time that names its own zone is taken as it is.
func parsePicked(text string, zone *time.Location) (time.Time, error) {
	for _, layout := range []string{pickerMinutes, pickerSeconds} {
		if picked, err := time.ParseInLocation(layout, text, zone); err == nil {
			if picked.Format(layout) != text {
				return picked, fmt.Errorf("there is no such time in %s: the clocks skip it", zone)
			}
			return picked, nil
		}
	}
	at, err := shopapi.ParseTime(text)
	if err != nil {
		return at, errors.New("must be a date and a time, like 2030-11-11T20:00")
	}
	return at, nil
}

// picked writes a time as a picker would send it back unchanged.
func picked(t *time.Time, zone *time.Location) string {
	switch {
	case t == nil:
		return ""
	case t.Second() == 0:
		return t.In(zone).Format(pickerMinutes)
	}
	return t.In(zone).Format(pickerSeconds)
}
