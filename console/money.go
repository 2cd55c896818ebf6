package console

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/bojanz/currency"
)

var (
	moneyLocale = currency.NewLocale("en")
	// Numbers may be typed as the console shows them. In "19,99" the comma is not a group's, and is refused.
	typedNumber = regexp.MustCompile(`^[-+]?(\d+|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?$`)
)

// money writes an amount in minor units as people read it: $19.99, ¥12,900.
func money(minorUnits int64, code string) string {
	amount, err := currency.NewAmountFromInt64(minorUnits, code)
	if err != nil { // an older sale may have a code that is not ISO's
		return strings.TrimSpace(english.Sprint(minorUnits) + " minor units " + code)
	}
	return currency.NewFormatter(moneyLocale).Format(amount)
}

// typedMoney writes an amount as it is typed into a field.
func typedMoney(minorUnits int64, code string) string {
	amount, err := currency.NewAmountFromInt64(minorUnits, code)
	if err != nil {
		return strconv.FormatInt(minorUnits, 10)
	}
	return amount.Number()
}

// parseMoney returns minor units. It never rounds: more decimals than the currency has are a mistake.
func parseMoney(text, code string) (int64, error) {
	digits, _ := currency.GetDigits(code)
	symbol, _ := currency.GetSymbol(code, moneyLocale)
	text = strings.TrimSpace(strings.TrimPrefix(text, symbol))
	whole, decimals, _ := strings.Cut(strings.ReplaceAll(text, ",", ""), ".")
	switch {
	case !typedNumber.MatchString(text) || strings.HasPrefix(text, "-"):
		return 0, fmt.Errorf("must be an amount like %s", typedMoney(1999, code))
	case len(decimals) > int(digits):
		return 0, fmt.Errorf("%s has %d decimal places", code, digits)
	}
	minorUnits, err := strconv.ParseInt(whole+decimals+strings.Repeat("0", int(digits)-len(decimals)), 10, 64)
	if err != nil {
		return 0, errors.New("is too large")
	}
	return minorUnits, nil
}
