package orchestrator

import (
	_ "embed" // for the statements
	"fmt"
	"slices"
	"strings"
	"time"

	"seckill/internal/sqldb"
)

// Each statement has one %s, which stands for its rows: the values to insert, or the keys to match.
var (
	//go:embed sql/lock_transactions.sql
	lockTransactions string
	//go:embed sql/find_unconfirmed.sql
	findUnconfirmed string
	//go:embed sql/insert_transactions.sql
	insertTransactions string
	//go:embed sql/insert_ops.sql
	insertOps string
	//go:embed sql/finish_ops.sql
	finishOps string
	//go:embed sql/change_status.sql
	changeStatus string
	//go:embed sql/schedule_retry.sql
	scheduleRetry string
	//go:embed sql/count_failures.sql
	countFailures string
)

// script collects statements to send in one round trip. Writes that differ only in their rows share one.
type script struct {
	// now is the time of every write in the script, so that writes of one kind have equal arguments.
	now        time.Time
	statements []*statement
}

type statement struct {
	text   string
	shared []any
	rows   []any
	width  int
}

// statement returns the statement with this text and these leading arguments, and adds it if it is new.
func (s *script) statement(text string, shared ...any) *statement {
	for _, existing := range s.statements {
		if existing.text == text && slices.Equal(existing.shared, shared) {
			return existing
		}
	}
	added := &statement{text: text, shared: shared}
	s.statements = append(s.statements, added)
	return added
}

func (s *statement) addRow(values ...any) { s.rows, s.width = append(s.rows, values...), len(values) }

func (s *script) build() (sql string, args []any) {
	texts := make([]string, len(s.statements))
	for i, statement := range s.statements {
		texts[i] = fmt.Sprintf(statement.text, sqldb.Tuples(len(statement.rows)/statement.width, statement.width))
		args = append(append(args, statement.shared...), statement.rows...)
	}
	return strings.Join(texts, ";"), args
}
