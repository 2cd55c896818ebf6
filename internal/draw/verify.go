package draw

import (
	"bytes"
	"fmt"
	"iter"
)

// Result is what the public learns of an entry.
type Result struct {
	Ticket   string `json:"ticket"`
	Variant  string `json:"variant"`
	Quantity int    `json:"quantity"`
	Status   Status `json:"status" enum:"waiting,won,lost,withdrawn"`
}

// Report is what Verify found in a list that is in order.
type Report struct {
	Entries int            `json:"entries"`
	Counts  map[Status]int `json:"counts"`
	// LostAhead counts the lost entries that rank before a winner of their variant. Public data
	// cannot tell a failed purchase or a blocked buyer from an entry that was struck out unfairly.
	LostAhead int `json:"lost_ahead"`
}

// JumpedError says that an entry has won while an earlier one, which would have fitted, is still waiting.
type JumpedError struct{ Winner, Waiting string }

func (e *JumpedError) Error() string {
	return fmt.Sprintf("ticket %s has won, though ticket %s ranks before it, asks for no more, and is still waiting", e.Winner, e.Waiting)
}

// Verify checks a published draw in one pass, with memory only for each variant: the seed is the one
// that was committed to, the list is in the seed's order, and no winner has jumped the queue.
func Verify(commitment, seed string, list iter.Seq2[Result, error]) (Report, error) {
	report := Report{Counts: map[Status]int{}}
	if Commitment(seed) != commitment {
		return report, fmt.Errorf("the seed's SHA-256 is %s, but the sale committed to %s", Commitment(seed), commitment)
	}
	scoreOf, previous := Scorer(seed), []byte(nil)
	smallestWaiting, lostSinceWinner := map[string]Result{}, map[string]int{}
	for entry, err := range list {
		if err != nil {
			return report, err
		}
		report.Entries++
		report.Counts[entry.Status]++
		score := scoreOf(entry.Ticket)
		if bytes.Compare(score, previous) <= 0 {
			return report, fmt.Errorf("ticket %s is listed at rank %d, but the seed does not put it after the ticket before it", entry.Ticket, report.Entries)
		}
		previous = score
		ahead, someoneWaits := smallestWaiting[entry.Variant]
		switch {
		case entry.Status == Waiting && (!someoneWaits || entry.Quantity < ahead.Quantity):
			smallestWaiting[entry.Variant] = entry
		case entry.Status == Lost:
			lostSinceWinner[entry.Variant]++
		case entry.Status == Won && someoneWaits && ahead.Quantity <= entry.Quantity:
			return report, &JumpedError{Winner: entry.Ticket, Waiting: ahead.Ticket}
		case entry.Status == Won:
			report.LostAhead += lostSinceWinner[entry.Variant]
			delete(lostSinceWinner, entry.Variant)
		}
	}
	return report, nil
}
