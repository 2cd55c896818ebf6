package console

import (
	"context"
	"errors"
	"net"
	"strings"

	"seckill/internal/problem"
	"seckill/internal/redact"
)

type notice struct{ Tone, Text string }

// notices is what a page can say of the action that led to it. A link carries only the key,
// so that nobody can make the console say something else.
var notices = map[string]notice{
	"login-ended": {"warn", "Nothing was done, because your login had ended. Log in and do it again."},

	"unrecorded":  {"warn", "It was done, but the event log did not answer and may lack it. The console's own log has it."},
	"retry":       {"good", "The transaction is due for a retry now."},
	"retry-all":   {"good", "Every unfinished transaction is due for a retry now."},
	"subscribe":   {"good", "The subscriber was added."},
	"unsubscribe": {"good", "The subscriber was removed."},
	"topic-gone":  {"good", "The topic was deleted."},

	"create":       {"good", "The sale was created."},
	"started":      {"warn", "The sale was saved. Its start is in the past, so buyers need not wait for it."},
	"already-made": {"warn", "A sale with this id already exists, and is shown here. Nothing was created or changed."},
	"edit":         {"good", "The sale was saved. Earlier purchases keep their terms."},
	"unchanged":    {"warn", "You changed nothing."},
	"restock":      {"good", "The stock was changed."},
	"pause":        {"good", "You paused the sale. Queued purchases still settle."},
	"resume":       {"good", "You resumed the sale."},
	"close":        {"good", "The sale has ended. Its orders can still be paid."},

	"sale-gone":     {"good", "The sale was deleted."},
	"failed":        {"good", "The purchase has failed, and its units go back on sale."},
	"all-extended":  {"good", "The unpaid orders have the new deadline."},
	"none-extended": {"warn", "No order changed: none is unpaid with an earlier deadline."},

	"block":          {"good", "The buyer is blocked."},
	"unblock":        {"good", "The buyer can buy again."},
	"erased":         {"good", "The buyer is erased. This is the pseudonym that their orders have now."},
	"erasing":        {"busy", "The erasure is under way, and finishes by itself. This is the pseudonym that their orders get."},
	"erased-in-part": {"warn", "The buyer is erased, except from DTM's payloads, which an unmodified DTM cannot edit."},
	"member-gone":    {"good", "The member was removed."},
	"webhook-saved":  {"good", "The webhook was saved."},
	"replay":         {"good", "The webhook goes on from the time that you chose."},
	"webhook-gone":   {"good", "The webhook was deleted."},

	"paid":        {"good", "The order is paid."},
	"not-applied": {"warn", "The payment is recorded, but could not be applied. Its refund is due."},
	"extend":      {"good", "The order has its new deadline."},
	"cancel":      {"good", "The order was cancelled, and its units go back on sale."},
	"settled":     {"good", "The refund is recorded as made."},
}

// explain puts an error into words for staff. An outage says which part is down, and how.
func explain(err error) string {
	if refusal, ok := errors.AsType[*problem.Error](err); ok {
		return refusal.Detail
	}
	part := "the API"
	if strings.HasPrefix(err.Error(), "DTM") {
		part = "the orchestrator (DTM)"
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return part + " did not answer in time"
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return part + " cannot be reached: " + failure.Error()
	}
	return redact.URLs(err.Error())
}
