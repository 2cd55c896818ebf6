package shopapi

import (
	"fmt"
	"regexp"

	"seckill/internal/claims"
	"seckill/internal/problem"
)

// NewVariant is one size or colour in the terms of a sale.
type NewVariant struct {
	ID    string `json:"id" minLength:"1" maxLength:"64"`
	Stock *int64 `json:"stock" minimum:"0" maximum:"1e9"`
	Name  string `json:"name,omitzero" maxLength:"200" unit:"characters"`
	SKU   string `json:"sku,omitzero" maxLength:"128" doc:"By default, the sale's."`
	Price *int64 `json:"price,omitzero" minimum:"0" maximum:"9e9" doc:"By default, the sale's."`
}

// Variant is one size or colour of a sale, as it stands now.
type Variant struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	SKU       string `json:"sku"`
	Price     int64  `json:"price"`
	Stock     int64  `json:"stock"`
	Remaining int64  `json:"remaining"`
}

// VariantStats is Stats for one variant.
type VariantStats struct {
	ID            string `json:"id"`
	GateRemaining int64  `json:"gate_remaining"`
	Total         int64  `json:"total"`
	Available     int64  `json:"available"`
}

// A variant's id may be a size like "42 2/3". It has no invisible characters, so two ids that look the same are the same.
var variantID = regexp.MustCompile(`^[\pL\pM\pN\pP\pS]+( [\pL\pM\pN\pP\pS]+)*$`)

func checkVariants(variants []NewVariant) error {
	seen := map[string]bool{}
	for i, variant := range variants {
		switch field := fmt.Sprintf("variants[%d].id", i); {
		case variant.ID == "":
			return problem.Field(field, "is required")
		case variant.Stock == nil: // The schema lets null pass.
			return problem.Field(fmt.Sprintf("variants[%d].stock", i), "is required")
		case !variantID.MatchString(variant.ID):
			return problem.Field(field, "must be visible characters, with single spaces between words")
		case seen[variant.ID]:
			return problem.Field(field, "%.64q is the id of an earlier variant", variant.ID)
		}
		seen[variant.ID] = true
	}
	return nil
}

func checkRequires(field string, required claims.Set) error {
	const maxClaims, maxBytes = 16, 256
	if len(required) > maxClaims {
		return problem.Field(field, "may name at most %d claims", maxClaims)
	}
	for name, value := range required {
		if text, _ := value.(string); name == "" || len(name) > maxBytes || len(text) > maxBytes {
			return problem.Field(field, "a claim's name must be 1 to %d bytes, and its value at most as many", maxBytes)
		}
		if !claims.IsScalar(value) {
			return problem.Field(field+"."+name, "must be a text, a number, true or false")
		}
	}
	return nil
}

func checkEarlyAccess(early *claims.EarlyAccess) error {
	if early == nil {
		return nil
	}
	if early.StartsAt.IsZero() {
		return problem.Field("early_access.starts_at", "is required")
	}
	if len(early.Requires) == 0 {
		return problem.Field("early_access.requires", "must name a claim, or everyone would be early")
	}
	return checkRequires("early_access.requires", early.Requires)
}
