package inspect

import (
	"context"
	"fmt"
	"strings"

	"seckill/internal/problem"
	"seckill/orchestrator/dtmapi"
	"seckill/seckill-api/shopapi"
)

// Unfinished is Show for a transaction that is to be retried or stopped. It refuses one that has finished.
func Unfinished(ctx context.Context, dtm dtmapi.Client, shop shopapi.Client, gid string) (Report, error) {
	report, err := Show(ctx, dtm, shop, gid)
	if err == nil && report.Finished() {
		err = problem.New(problem.Conflict, "the transaction has already finished, with the status %q", report.Status)
	}
	return report, err
}

// Aftermath says, in sentences, what a force stop would leave behind.
func (r Report) Aftermath() []string {
	sentences := []string{"DTM marks the transaction failed and never calls its branches again. It undoes nothing."}
	undone := map[string]bool{}
	for _, step := range r.Steps {
		undone[step.BranchID] = undone[step.BranchID] || step.Undo() && step.State == Succeeded
	}
	for _, step := range r.Steps {
		name := fmt.Sprintf("The %s of branch %s (%s)", step.Op, step.BranchID, step.Service)
		switch {
		case undone[step.BranchID]:
		case step.State == Succeeded:
			sentences = append(sentences, name+" has succeeded, and its work stays.")
		case step.State == Retrying || step.State == Unseen || step.State == GivenUp:
			sentences = append(sentences, name+" may or may not have taken effect.")
		case step.State == Waiting:
			sentences = append(sentences, name+" is left out, unless its call is already under way.")
		}
	}
	if len(r.Purchases) == 0 {
		return append(sentences, "No purchase is in this transaction. Whoever started it must put its branches right.")
	}
	return append(sentences, fmt.Sprintf("Its purchases (%d) stay queued, and their units off sale, until you repair %s.",
		len(r.Purchases), strings.Join(r.Sales(), ", ")))
}
