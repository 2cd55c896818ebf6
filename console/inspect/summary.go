package inspect

import (
	"strings"
	"time"

	"seckill/internal/jsonx"
	"seckill/internal/redact"
	"seckill/orchestrator/dtmapi"
	"seckill/orchestrator/flow"
)

// StuckAfter is the age at which an unfinished transaction counts as stuck. A healthy one takes milliseconds.
const StuckAfter = 10 * time.Second

// Summary is a transaction with what an operator asks first.
type Summary struct {
	dtmapi.Transaction
	// Pattern is the type, except that an AT is told from a TCC.
	Pattern string `json:"pattern"`
	Stuck   bool   `json:"stuck"`
	Stopped bool   `json:"force_stopped"`
	// Attempts is the most calls that any one op has had. It is nil on a DTM that does not count them.
	Attempts  *int       `json:"attempts"`
	LastError string     `json:"last_error"`
	NextRetry *time.Time `json:"next_retry"`
}

// State is DTM's status, except that a force stop is told from a rollback.
func (s Summary) State() string {
	if s.Stopped {
		return "stopped"
	}
	return string(s.Status)
}

// Duration is how long the transaction took, or has taken so far.
func (s Summary) Duration() time.Duration {
	if s.Finished() {
		return s.UpdateTime.Sub(s.CreateTime)
	}
	return time.Since(s.CreateTime)
}

// customData is what DTM's own client keeps with a transaction.
type customData struct {
	// DelaySeconds is how long a message waits before it is delivered.
	DelaySeconds int64 `json:"delay,case:ignore"`
	// Name is a workflow's.
	Name string `json:"name"`
}

func customDataOf(t dtmapi.Transaction) (data customData) {
	_ = jsonx.Unmarshal([]byte(t.CustomData), &data) // a client may keep anything there, or nothing
	return data
}

func isStuck(t dtmapi.Transaction) bool {
	return !t.Finished() && time.Since(t.CreateTime) > StuckAfter+time.Duration(customDataOf(t).DelaySeconds)*time.Second
}

// isDirtyRow recognises an AT's cancel that will not overwrite someone else's write. No retry mends that.
func isDirtyRow(lastError string) bool { return strings.Contains(lastError, " dirty row ") }

func summarize(t dtmapi.Transaction, failures []dtmapi.Failure, recorded bool) Summary {
	described := flow.Describe(dtmapi.Detail{Transaction: t})
	summary := Summary{Transaction: t, Pattern: string(described.Pattern), Stuck: isStuck(t)}
	// An unmodified DTM leaves no mark of a force stop. A missing reason is one only where a rollback always has a reason.
	alwaysGivesReason := t.Type == "saga" || described.ByThisPackage
	summary.Stopped = t.Result == dtmapi.StoppedResult || t.ForceStopped() && alwaysGivesReason
	// A workflow keeps its input and its result in these, and they may be anything.
	summary.CustomData, summary.Result, summary.CheckURL = "", "", redact.URL(t.CheckURL)
	if !t.Finished() {
		summary.NextRetry = t.NextCronTime
	}
	attempts := 0
	for _, failure := range failures {
		if failure.GID == t.GID {
			attempts, summary.LastError = max(attempts, failure.Calls), redact.URLs(failure.LastError)
		}
	}
	summary.Stuck = summary.Stuck || !t.Finished() && isDirtyRow(summary.LastError)
	if t.Status == dtmapi.Succeed {
		attempts++ // the call that got through
	}
	if recorded {
		summary.Attempts = new(max(attempts, 1))
	}
	return summary
}
