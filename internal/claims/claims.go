// Package claims decides from the claims of a buyer's JWT whether, and from when, they may take part in a sale.
package claims

import (
	"slices"
	"time"
)

// Set is claims by name, as JSON decodes them.
type Set map[string]any

// Meets reports whether each required claim is there with its value, or as a list that holds the value.
func (s Set) Meets(required Set) bool {
	for name, wanted := range required {
		held, isList := s[name].([]any)
		if !isList {
			held = []any{s[name]}
		}
		if !IsScalar(wanted) || !slices.Contains(held, wanted) {
			return false
		}
	}
	return true
}

// IsScalar reports whether a value is of a kind that a sale can require: a text, a number, true or false.
func IsScalar(value any) bool {
	switch value.(type) {
	case string, float64, bool:
		return true
	}
	return false
}

// EarlyAccess lets buyers with further claims start before the others.
type EarlyAccess struct {
	StartsAt time.Time `json:"starts_at"`
	Requires Set       `json:"requires"`
}

// Rules says who may take part in a sale. The zero value admits everyone.
type Rules struct {
	Requires    Set          `json:"requires,omitempty" gorm:"serializer:json"`
	EarlyAccess *EarlyAccess `json:"early_access,omitzero" gorm:"serializer:json"`
}

// Open reports whether the rules treat all buyers alike, so that nobody's claims need decoding.
func (r Rules) Open() bool { return len(r.Requires) == 0 && r.EarlyAccess == nil }

// Standing is what a sale's rules make of a buyer.
type Standing string

// The standings.
const (
	Excluded Standing = "excluded"
	Ordinary Standing = "ordinary"
	Early    Standing = "early"
)

// Holder decodes a buyer's claims on demand.
type Holder interface{ Claims() map[string]any }

// Claims makes a set its own Holder.
func (s Set) Claims() map[string]any { return s }

// StandingOf judges a buyer. It asks for their claims only if the rules need them.
func (r Rules) StandingOf(buyer Holder) Standing {
	if r.Open() {
		return Ordinary
	}
	switch held := Set(buyer.Claims()); {
	case !held.Meets(r.Requires):
		return Excluded
	case r.EarlyAccess != nil && held.Meets(r.EarlyAccess.Requires):
		return Early
	}
	return Ordinary
}
