package console

import (
	"crypto/rand"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"seckill/internal/problem"
	"seckill/seckill-api/shopapi"
)

// form is a page that asks before it acts. Every form is drawn by one template.
type form struct {
	Title string
	// Intro says what the action will do, a paragraph for each string.
	Intro     []string
	Fields    []field
	Button    string
	Dangerous bool
	// Back is where Cancel leads, and Section the entry of the navigation that the form belongs to.
	Back, Section string

	// Values holds each field, what it began with as old_NAME, and the form's idempotency key.
	Values   url.Values
	Mistakes map[string]string
	Zone     *time.Location
}

// field is one input. If its name is that of the API's field, the API's complaints appear beside it.
type field struct {
	Name, Label, Hint, Placeholder, Initial string
	// Kind is empty for text, or one of number, money, time, select, checkbox, checkboxes, lines and zone.
	Kind           string
	Options        []string
	Required, Wide bool
}

var (
	errMistakes     = problem.New(problem.Invalid, "nothing was done; correct what is marked below")
	reasonField     = field{Name: "reason", Label: "Reason", Hint: "Optional. It is recorded with your name.", Wide: true}
	understoodField = field{Name: "understood", Label: "I understand that this cannot be taken back.", Kind: "checkbox", Required: true, Wide: true}
)

// ask shows a form or, once it has been sent, calls act. If act fails, the form comes back as it was typed.
func (v *visit) ask(f *form, act func() error) (err error) {
	f.Values, f.Mistakes, f.Zone = v.PostForm, map[string]string{}, v.pickerZone()
	if v.isPost() {
		for _, field := range f.Fields {
			switch missing := field.Required && f.text(field.Name) == ""; {
			case missing && field.Kind == "checkbox":
				f.Mistakes[field.Name] = "tick this to go on"
			case missing:
				f.Mistakes[field.Name] = "is required"
			}
		}
		if err = f.placeMistakes(act()); err == nil {
			return nil
		}
	} else {
		f.Values = url.Values{}
		for _, field := range f.Fields {
			f.Values.Set(field.Name, field.Initial)
			f.Values.Set("old_"+field.Name, field.Initial)
		}
	}
	// After an outage the action may have happened, so sending the form again must be a repeat of it.
	if !isOutage(err) {
		f.Values.Set("key", rand.Text())
	}
	return v.render(view{Template: "form", Title: f.Title, Section: f.Section, Problem: err, Data: f})
}

// confirm is ask for a form with nothing to read but a reason. After the action it leads back, with a notice.
func (v *visit) confirm(f *form, notice string, act func() error) error {
	return v.ask(f, func() error {
		if f.hasMistakes() {
			return errMistakes
		}
		if err := act(); err != nil {
			return err
		}
		return v.redirect(f.Back, notice)
	})
}

// calling returns the action of a form that only calls one route.
func calling[In, Out any](v *visit, route shopapi.Route[In, Out], in In) func() error {
	return func() error {
		_, err := route.Call(v.ctx, v.shop, in)
		return err
	}
}

// placeMistakes moves the API's complaints to their fields. It keeps the error as it is if one has no field here.
func (f *form) placeMistakes(err error) error {
	refusal, ok := errors.AsType[*problem.Error](err)
	if !ok {
		return err
	}
	complaints := refusal.Errors
	if len(complaints) == 0 { // a conflict names its field only in its text
		name, why, _ := strings.Cut(refusal.Detail, ": ")
		complaints = []problem.FieldError{{Field: name, Detail: why}}
	}
	placed := 0
	for _, complaint := range complaints {
		name, _, _ := strings.Cut(complaint.Field, ".")
		name, _, _ = strings.Cut(name, "[")
		if slices.ContainsFunc(f.Fields, func(field field) bool { return field.Name == name }) {
			f.check(name, errors.New(f.withLabels(complaint.Detail)))
			placed++
		}
	}
	if placed < len(complaints) {
		return problem.New(refusal.Code, "%s", f.withLabels(refusal.Detail))
	}
	return problem.New(refusal.Code, "%s", errMistakes.Detail)
}

// withLabels replaces the API's names that are no words, such as starts_at.
func (f *form) withLabels(text string) string {
	for _, field := range f.Fields {
		if strings.Contains(field.Name, "_") {
			text = strings.ReplaceAll(text, field.Name, "“"+field.Label+"”")
		}
	}
	return text
}

// check keeps the first mistake in each field.
func (f *form) check(name string, err error) {
	if err != nil && f.Mistakes[name] == "" {
		f.Mistakes[name] = err.Error()
	}
}

func (f *form) hasMistakes() bool { return len(f.Mistakes) > 0 }

// Ticked reports whether one of a field's checkboxes is on. A field begins with those that its Initial lists.
func (f *form) Ticked(name, option string) bool {
	return slices.Contains(strings.Fields(strings.Join(f.Values[name], " ")), option)
}
