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
	s.expect(s.screen.Paint(screen.Green, "✓"), what, found, predicted)
}

// ExpectDamage is Expect for the harm that a missing protection is predicted to do.
func (s *Stage) ExpectDamage(what string, found, predicted any) {
	s.expect(s.screen.Paint(screen.Red, "! DAMAGE, as predicted."), what, found, predicted)
}

func (s *Stage) expect(mark, what string, found, predicted any) {
	switch {
	case s.ctx.Err() != nil:
	case fmt.Sprint(found) == fmt.Sprint(predicted):
		s.claims.Held++
		s.screen.Show("%*s%s %s: %v", noteColumn, "", mark, what, found)
	default:
		s.claims.Broken++
		s.screen.Show("%*s%s", noteColumn, "", s.screen.Paint(screen.Red, fmt.Sprintf("✗ %s: %v, but the prediction was %v", what, found, predicted)))
	}
}

// ExpectUnits checks how many units have left the stock, and how many are in orders. If the two differ, that is damage.
func (s *Stage) ExpectUnits(books Books, taken, ordered int64) {
	found, predicted := describeUnits(books.Taken(), books.Orders.Units()), describeUnits(taken, ordered)
	if taken != ordered {
		s.ExpectDamage("Units", found, predicted)
		return
	}
	// A stand-in for the stock service may keep no holds, and then only the sums can agree.
	if breaches := append(books.stored.Bounds(), books.stored.Pairs()...); len(breaches) > 0 && s.standIn.branch.Load() == nil {
		found += ", but " + breaches[0].Kind
	}
	s.Expect("units", found, predicted)
}

func describeUnits(taken, ordered int64) string {
	text := fmt.Sprintf("%d taken from the stock, %d in orders", taken, ordered)
	switch {
	case taken > ordered:
		return fmt.Sprintf("%s, so %d can never be sold", text, taken-ordered)
	case taken < ordered:
		return fmt.Sprintf("%s, so %d can be sold twice", text, ordered-taken)
	}
	return text + ", so the databases agree"
}
