package flow

import (
	"seckill/barrier-sql/barrierapi"
	"seckill/internal/jsonx"
	"seckill/internal/redact"
	"seckill/orchestrator/dtmapi"
)

// Description is what DTM's record of a transaction says, beyond DTM's own fields.
type Description struct {
	// Pattern is DTM's type, except that an AT is told from a TCC.
	Pattern barrierapi.Pattern
	// ByThisPackage is false for a transaction of another DTM client.
	ByThisPackage bool
	// Names gives the name of each step that has one, by its branch id.
	Names map[string]string
	// Outcome says why a rollback began. It lacks what only the branches know, and is zero if none has begun.
	Outcome Outcome
}

// Describe reads a transaction of any client for display. It calls nobody.
func Describe(detail dtmapi.Detail) Description {
	var kept note
	_ = jsonx.Unmarshal([]byte(detail.Transaction.CustomData), &kept) // another client's transaction has no note
	described := Description{Pattern: kept.Pattern, ByThisPackage: patterns[kept.Pattern] != nil, Names: map[string]string{}}
	if !described.ByThisPackage {
		described.Pattern = barrierapi.Pattern(detail.Transaction.Type)
	}
	stored, err := recordOf(detail, nil)
	if err != nil {
		return described
	}
	for _, step := range stored.steps {
		if step.Name != redact.URLs(step.URL) {
			described.Names[step.id] = step.Name
		}
	}
	if explainer, ok := stored.pattern.(interface{ explain(record) Outcome }); ok && stored.RollbackReason != "" {
		described.Outcome = explainer.explain(stored)
	}
	return described
}
