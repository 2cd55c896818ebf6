package console_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"seckill/console"
)

func TestMoneyIsTypedAndReadInItsCurrencysUnits(t *testing.T) {
	t.Parallel()
	for _, amount := range []struct {
		typed, currency, read string
		minorUnits            int64
	}{
		{"19.99", "USD", "$19.99", 1999}, {"20", "USD", "$20.00", 2000}, {"$1,290.5", "USD", "$1,290.50", 129050},
		{"12,900", "JPY", "¥12,900", 12900}, {"1.5", "KWD", "KWD\u00a01.500", 1500}, {"0", "EUR", "€0.00", 0},
	} {
		minorUnits, err := console.ParseMoney(amount.typed, amount.currency)
		require.NoError(t, err, amount.typed)
		require.Equal(t, amount.minorUnits, minorUnits)
		require.Equal(t, amount.read, console.Money(minorUnits, amount.currency))
	}
	for typed, currency := range map[string]string{"19,99": "USD", "19.999": "USD", "12.900": "JPY", "-1": "USD", "1e3": "USD", "€5": "USD", "92233720368547758.08": "USD"} {
		_, err := console.ParseMoney(typed, currency)
		require.Error(t, err, typed)
	}
}

func FuzzWhatIsTypedAsMoneyReadsBackTheSame(f *testing.F) {
	for _, seed := range []string{"19.99", "$1,000", "19,99", "+0.1", ".", "9223372036854775807"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		for _, currency := range []string{"USD", "JPY", "KWD"} {
			if minorUnits, err := console.ParseMoney(typed, currency); err == nil {
				for _, shown := range []string{console.TypedMoney(minorUnits, currency), console.Money(minorUnits, currency)} {
					again, err := console.ParseMoney(shown, currency)
					require.NoError(t, err, shown)
					require.Equal(t, minorUnits, again)
				}
			}
		}
	})
}

func TestAPickedTimeIsInTheOperatorsZone(t *testing.T) {
	t.Parallel()
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	for typed, want := range map[string]string{"2040-01-11T20:00": "19:00:00", "2040-07-11T20:00:05": "18:00:05", "2040-07-11 20:00+08:00": "12:00:00"} {
		picked, err := console.ParsePicked(typed, berlin)
		require.NoError(t, err)
		require.Equal(t, want, picked.UTC().Format(time.TimeOnly))
	}
	_, err = console.ParsePicked("2030-03-31T02:30", berlin)
	require.ErrorContains(t, err, "the clocks skip it")
}

func FuzzEachVariantThatIsReadHasAStock(f *testing.F) {
	for _, seed := range []string{"42 | 100\n43 | 1,000 | 139.00 | EU 43 | sku", `"a|b"|1`, "a", "||||||", "a|-1", `a|1||12" plate`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		variants, _ := console.ParseVariants(typed, "USD")
		for _, variant := range variants {
			require.GreaterOrEqual(t, *variant.Stock, int64(0))
		}
	})
}
