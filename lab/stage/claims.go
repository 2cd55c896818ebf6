package stage

import (
	"fmt"

	"seckill/lab/screen"
)

// Claims counts the parts of a prediction that have been checked.
type Claims struct{ Held, Broken int }

// Claims returns the count so far.
func (s *Stage) Claims() Claims { return s.claims }

// Expect shows what was found, and whether it is what was predicted. The two are compared as they print.
func (s *Stage) Expect(what string, found, predicted any) {
	switch {
	case s.ctx.Err() != nil:
	case fmt.Sprint(found) == fmt.Sprint(predicted):
		s.claims.Held++
		s.screen.Show("%*s%s %s: %v", noteColumn, "", s.screen.Paint(screen.Green, "✓"), what, found)
	default:
		s.claims.Broken++
		s.screen.Show("%*s%s", noteColumn, "", s.screen.Paint(screen.Red, fmt.Sprintf("✗ %s: %v, but the prediction was %v", what, found, predicted)))
	}
}

// ExpectUnits checks how many units have left the stock, and how many are in orders. The two are equal unless there is damage.
func (s *Stage) ExpectUnits(books Books, taken, ordered int64) {
	describe := func(taken, ordered int64) string {
		switch text := fmt.Sprintf("%d taken from the stock, %d in orders", taken, ordered); {
		case taken > ordered:
			return fmt.Sprintf("%s. DAMAGE: %d lost", text, taken-ordered)
		case taken < ordered:
			return fmt.Sprintf("%s. DAMAGE: %d without stock", text, ordered-taken)
		default:
			return text + ", so the databases agree"
		}
	}
	found := describe(books.Taken(), books.Orders.Units())
	if breaches := append(books.stored.Bounds(), books.stored.Pairs()...); taken == ordered && len(breaches) > 0 {
		found += ", but " + breaches[0].Kind
	}
	s.Expect("units", found, describe(taken, ordered))
}
