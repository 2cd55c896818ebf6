package web

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"seckill/internal/problem"
)

// The limits on what callers send. docs/api.md lists them.
const (
	maxBodyBytes   = 16 << 10
	maxWaitSeconds = 30
	maxKeyBytes    = 255
	maxSaleIDBytes = 64
	// maxIDBytes bounds the shop's own identifiers: a SKU, an address id, a payment's reference.
	maxIDBytes        = 128
	maxNameCharacters = 200

	maxMetadataPairs      = 16
	maxMetadataKeyBytes   = 64
	maxMetadataValueBytes = 256

	maxQuantity         = 1_000_000
	maxStock            = 1_000_000_000_000
	maxPayWithinSeconds = 30 * 24 * 60 * 60
	// The greatest amount is below 2^53, so that JavaScript reads every amount exactly.
	maxPrice  = 9_000_000_000
	maxAmount = maxPrice * maxQuantity

	firstYear, lastYear = 1970, 9999
)

const saleIDRule = "an id is 1 to 64 letters, digits and _ . -, and not only dots"

func isSaleID(id string) bool {
	foreign := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '.' && r != '-'
	}
	return len(id) <= maxSaleIDBytes && strings.Trim(id, ".") != "" && !strings.ContainsFunc(id, foreign)
}

func invalid(field, format string, args ...any) error {
	return problem.New(problem.Invalid, "%.100s: %s", field, fmt.Sprintf(format, args...))
}

func checkPresent(field string, present bool) error {
	if !present {
		return invalid(field, "is required")
	}
	return nil
}

func checkText(field, text string, least, most int) error {
	if len(text) < least || len(text) > most || !utf8.ValidString(text) {
		return invalid(field, "must be %d to %d bytes of UTF-8", least, most)
	}
	return nil
}

// checkNumber, like the other checks of a pointer, passes a field that was left out.
func checkNumber[Number int | int64](field string, number *Number, least, most Number) error {
	if number != nil && (*number < least || *number > most) {
		return invalid(field, "must be from %d to %d", least, most)
	}
	return nil
}

func checkName(name *string) error {
	if name != nil && (strings.TrimSpace(*name) == "" || utf8.RuneCountInString(*name) > maxNameCharacters) {
		return invalid("name", "must be 1 to %d characters, and not blank", maxNameCharacters)
	}
	return nil
}

func checkTime(field string, at *time.Time) error {
	if at != nil && (at.UTC().Year() < firstYear || at.UTC().Year() > lastYear) {
		return invalid(field, "must be in the years %d to %d", firstYear, lastYear)
	}
	return nil
}

func checkMetadata(metadata map[string]string) error {
	if len(metadata) > maxMetadataPairs {
		return invalid("metadata", "must have at most %d pairs", maxMetadataPairs)
	}
	for key, value := range metadata {
		err := cmp.Or(checkText("metadata key", key, 1, maxMetadataKeyBytes), checkText("metadata."+key, value, 0, maxMetadataValueBytes))
		if err != nil {
			return err
		}
	}
	return nil
}

func valueOr[T any](given *T, fallback T) T {
	if given == nil {
		return fallback
	}
	return *given
}
