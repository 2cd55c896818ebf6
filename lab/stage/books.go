package stage

import (
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"

	"seckill/barrier-sql/barrierapi"
	"seckill/lab/screen"
)

// More rows than this are shown as a count.
const rowsShown = 8

// Books is the act's sale as both databases have it, read by the lab's own SQL.
type Books struct {
	Total, Available int64
	Holds, Orders    Rows
}

// Row is a hold or an order.
type Row struct {
	Buyer    string
	Quantity int64
	State    string
	Remark   string
	GID      string `gorm:"column:gid"`
}

// Rows is the holds or the orders of a sale, by buyer.
type Rows []Row

// Units sums the rows that keep their units from other buyers.
func (rows Rows) Units() (units int64) {
	for _, row := range rows {
		if slices.Contains([]string{"frozen", "held", "sold", "pending", "unpaid", "paid"}, row.State) {
			units += row.Quantity
		}
	}
	return units
}

// String lists each row's buyer and state.
func (rows Rows) String() string {
	if len(rows) == 0 {
		return "none"
	}
	parts := make([]string, len(rows))
	for i, row := range rows {
		parts[i] = row.Buyer + " " + row.State
	}
	return strings.Join(parts, ", ")
}

// Taken is the number of units that the stock database no longer offers.
func (b Books) Taken() int64 { return b.Total - b.Available }

// Books reads both databases.
func (s *Stage) Books() (books Books) {
	sale := s.Sale()
	var row struct{ Total, Available int64 }
	s.Check(s.StockDB.Raw("SELECT total, available FROM sales WHERE id = ?", sale).Scan(&row).Error)
	s.Check(s.StockDB.Raw("SELECT buyer, quantity, state, reason AS remark, gid FROM holds WHERE sale_id = ? ORDER BY buyer, at", sale).Scan(&books.Holds).Error)
	s.Check(s.OrderDB.Raw("SELECT buyer, quantity, status AS state, IF(owed, 'owed', '') AS remark, gid FROM orders WHERE sale_id = ? ORDER BY buyer, seq", sale).Scan(&books.Orders).Error)
	books.Total, books.Available = row.Total, row.Available
	return books
}

// Rows shows both databases under a label, with the barrier rows of the transactions on the timeline.
func (s *Stage) Rows(label string) Books {
	books := s.Books()
	gids := s.transactions()
	lines := slices.Concat(
		table("stock", "sales", []string{fmt.Sprintf("total %d, available %d", books.Total, books.Available)}),
		table("", "holds", s.describe(books.Holds)),
		table("", "barrier", s.barrierRows(s.StockDB, gids)),
		table("order", "orders", s.describe(books.Orders)),
		table("", "barrier", s.barrierRows(s.OrderDB, gids)),
	)
	if s.ctx.Err() == nil {
		indent := fmt.Sprintf("\n%*s", noteColumn, "") + s.screen.Paint(screen.Cyan, "│ ")
		s.screen.Show("\n%s  %s%s\n", s.screen.Paint(screen.Cyan, fmt.Sprintf("%9s", label)), s.screen.Paint(screen.Cyan, "│ "), strings.Join(lines, indent))
	}
	return books
}

func table(database, name string, rows []string) (lines []string) {
	if database != "" {
		database += " database"
	}
	for _, row := range rows {
		lines, database, name = append(lines, fmt.Sprintf("%-16s%-9s%s", database, name, row)), "", ""
	}
	return lines
}

func (s *Stage) describe(rows Rows) (lines []string) {
	if len(rows) == 0 {
		return []string{"none"}
	}
	if len(rows) > rowsShown {
		return []string{fmt.Sprintf("%d rows, for %d units", len(rows), rows.Units())}
	}
	for _, row := range rows {
		line := fmt.Sprintf("%-4s %d × %s", row.Buyer, row.Quantity, row.State)
		if row.Remark != "" {
			line += " (" + row.Remark + ")"
		}
		if root, _, _ := strings.Cut(row.GID, "."); slices.Contains(s.transactions(), root) {
			line += ", by " + s.name(row.GID)
		}
		lines = append(lines, line)
	}
	return lines
}

func (s *Stage) barrierRows(db *gorm.DB, gids []string) (lines []string) {
	var rows []barrierapi.Row
	s.Check(db.Table("barrier").Where("SUBSTRING_INDEX(gid, '.', 1) IN ?", gids).Order("create_time, op = reason").Find(&rows).Error)
	for _, row := range rows {
		line := s.name(row.GID) + " " + row.Op
		if row.Reason != row.Op {
			line += " (a placeholder, written by " + row.Reason + ")"
		}
		if row.Refusal != nil {
			line += " (refused)"
		}
		lines = append(lines, line)
	}
	return lines
}

// transactions lists the gids on the timeline, without their children.
func (s *Stage) transactions() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.act.gids)
}

// GID is the last transaction that was begun on the act's timeline, or "".
func (s *Stage) GID() string {
	if gids := s.transactions(); len(gids) > 0 {
		return gids[len(gids)-1]
	}
	return ""
}
