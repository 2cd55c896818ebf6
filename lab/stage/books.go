package stage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"

	"seckill/barrier-sql/barrierapi"
	"seckill/lab/checker"
	"seckill/lab/screen"
)

// More rows than this are shown as a count.
const rowsShown = 8

// Books is the act's sale as both databases have it.
type Books struct {
	Total, Available int64
	Holds, Orders    Rows

	stored checker.Books
}

// Row is a hold or an order.
type Row struct {
	Buyer, State, Remark, GID string
	Quantity                  int
	units                     int64
}

// Rows is the holds or the orders of a sale, by buyer.
type Rows []Row

// Units sums the rows that keep their units from other buyers.
func (rows Rows) Units() (units int64) {
	for _, row := range rows {
		units += row.units
	}
	return units
}

// String lists each row's buyer and state.
func (rows Rows) String() string {
	parts := make([]string, len(rows))
	for i, row := range rows {
		parts[i] = row.Buyer + " " + row.State
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

// Taken is the number of units that the stock database no longer offers.
func (b Books) Taken() int64 { return b.Total - b.Available }

// Books reads both databases.
func (s *Stage) Books() (books Books) {
	stored, err := checker.Databases{Stock: s.StockDB, Orders: s.OrderDB}.Read(s.ctx, s.Sale())
	s.Check(err)
	for _, sale := range stored.Sales {
		books = Books{Total: sale.Total, Available: sale.Available, stored: stored}
	}
	for _, h := range stored.Holds {
		books.Holds = append(books.Holds, Row{h.Buyer, h.State, h.Reason, h.GID, h.Quantity, h.Units()})
	}
	for _, o := range stored.Orders {
		remark := map[bool]string{true: "the stock service has yet to hear of it"}[o.Owed]
		books.Orders = append(books.Orders, Row{o.Buyer, o.Status, remark, o.GID, o.Quantity, o.Units()})
	}
	for _, rows := range []Rows{books.Holds, books.Orders} {
		slices.SortFunc(rows, func(a, b Row) int {
			return cmp.Or(cmp.Compare(a.Buyer, b.Buyer), cmp.Compare(b.State, a.State), cmp.Compare(a.GID, b.GID))
		})
	}
	return books
}

// ShowBarriers has Rows also show the barrier rows of the transactions on the timeline, until the act ends.
func (s *Stage) ShowBarriers() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.act.barriers = true
}

// Rows shows both databases under a label.
func (s *Stage) Rows(label string) Books {
	books := s.Books()
	var gids []string
	if s.showsBarriers() {
		gids = s.transactions()
	}
	lines := slices.Concat(
		table("stock", "sales", []string{fmt.Sprintf("total %d, available %d", books.Total, books.Available)}),
		table("", "holds", s.describe(books.Holds)),
		table("", "barrier", s.barrierRows(s.StockDB, gids)),
		table("order", "orders", s.describe(books.Orders)),
		table("", "barrier", s.barrierRows(s.OrderDB, gids)),
	)
	s.showRows(label, lines)
	return books
}

func (s *Stage) showRows(label string, lines []string) {
	if s.ctx.Err() == nil {
		indent := fmt.Sprintf("\n%*s", noteColumn, "") + s.screen.Paint(screen.Cyan, "│ ")
		s.screen.Show("\n%s  %s%s\n", s.screen.Paint(screen.Cyan, fmt.Sprintf("%9s", label)), s.screen.Paint(screen.Cyan, "│ "), strings.Join(lines, indent))
	}
}

func (s *Stage) showsBarriers() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.act.barriers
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
