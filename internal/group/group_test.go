package group_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"seckill/internal/group"
)

type (
	config = group.Config[string, string]
	member = group.Member[string, string]
)

var errBad, errDown = errors.New("bad member"), errors.New("server down")

// server takes a second for each group, and remembers the groups.
type server struct {
	*group.Queue[string, string]
	mutex  sync.Mutex
	groups []string
}

func newServer(c config) *server {
	s := &server{}
	c.MaxSize, c.MaxWaiting, c.Timeout = 4, 8, time.Minute
	c.IsOutage = func(err error) bool { return errors.Is(err, errDown) }
	c.Run = func(_ context.Context, members []*member) error {
		var ins []string
		for _, m := range members {
			ins, m.Out = append(ins, m.In), m.Out+strings.ToUpper(m.In)
		}
		s.mutex.Lock()
		s.groups = append(s.groups, strings.Join(ins, " "))
		s.mutex.Unlock()
		time.Sleep(time.Second)
		switch {
		case slices.Contains(ins, "bad"):
			return errBad
		case slices.Contains(ins, "down"):
			return errDown
		case slices.Contains(ins, "panic"):
			panic("on purpose")
		}
		return nil
	}
	s.Queue = group.New(c)
	return s
}

// send makes the calls one after another at the same instant, and returns their verdicts.
func (s *server) send(ctx context.Context, ins ...string) ([]string, []error) {
	outs, errs := make([]string, len(ins)), make([]error, len(ins))
	var calls sync.WaitGroup
	for i, in := range ins {
		calls.Go(func() { outs[i], errs[i] = s.Do(ctx, in) })
		synctest.Wait()
	}
	calls.Wait()
	return outs, errs
}

func TestAGroupTakesWhatIsWaitingAndNeverWaitsToFill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := newServer(config{}), time.Now()
		outs, _ := s.send(t.Context(), "a", "b", "c", "d", "e", "f")
		assert.Equal(t, []string{"A", "B", "C", "D", "E", "F"}, outs)
		assert.Equal(t, []string{"a", "b c d e", "f"}, s.groups)
		assert.Equal(t, 3*time.Second, time.Since(start))
	})
}

func TestAFurtherLaneStartsOnlyOnceTheStaggerHasPassed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := newServer(config{Lanes: 3, Stagger: 100 * time.Millisecond}), time.Now()
		s.send(t.Context(), "a", "b", "c", "d", "e", "f", "g")
		assert.Equal(t, []string{"a", "b c d e", "f g"}, s.groups)
		assert.Equal(t, 1200*time.Millisecond, time.Since(start))

		s, start = newServer(config{Lanes: 3, Stagger: time.Hour}), time.Now()
		s.send(t.Context(), "a", "b", "c")
		assert.Equal(t, 2*time.Second, time.Since(start), "a group that runs alone waits for nothing")
	})
}

func TestOneMembersFaultFailsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		members, err := newServer(config{}).DoAll(t.Context(), []string{"a", "bad", "panic", "b"})
		require.NoError(t, err)
		for i, want := range []string{"A", "", "", "B"} {
			assert.Equal(t, want, members[i].Out)
			assert.Equal(t, want == "", members[i].Err != nil)
		}
		assert.ErrorIs(t, members[1].Err, errBad)
		assert.ErrorContains(t, members[2].Err, "on purpose")
	})
}

func TestAnOutageFailsAGroupWithoutHalvingIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(config{})
		_, errs := s.send(t.Context(), "a", "b", "down")
		assert.Equal(t, []error{nil, errDown, errDown}, errs)
		assert.Equal(t, []string{"a", "b down"}, s.groups)
	})
}

func TestCallsWithAKeyInCommonRunInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(config{Lanes: 3, Keys: func(in string) []string { return strings.Split(in, "") }})
		s.send(t.Context(), "a", "ab", "b", "c")
		assert.Equal(t, []string{"a", "c", "ab", "b"}, s.groups)
	})
}

func TestGroupsAndTheWaitAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(config{Bytes: func(in string) int { return len(in) }, MaxBytes: 3})
		_, errs := s.send(t.Context(), "a", "bb", "c", "d", "eeee", "f", "g", "h", "i", "j")
		assert.Equal(t, []string{"a", "bb c", "d", "eeee", "f g h", "i"}, s.groups)
		assert.ErrorIs(t, errs[9], group.ErrFull)
	})
}

func TestACallWhoseCallerHasLeftIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(config{})
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, errs := s.send(ctx, "a", "b")
		assert.ErrorIs(t, errs[1], context.DeadlineExceeded)
		s.send(t.Context(), "c")
		assert.Equal(t, []string{"a", "c"}, s.groups)
	})
}
