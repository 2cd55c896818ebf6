package batch

// Stopped is the reason of a purchase that an operator has failed.
const Stopped = "stopped"

// Remedy is an operator's answer to an added branch that does not take the undo of a batch.
type Remedy string

// The remedies.
const (
	// BranchMoved sends the undo to the URL that the branch has now.
	BranchMoved Remedy = "moved"
	// BranchGone goes on without the undo.
	BranchGone Remedy = "gone"
)
