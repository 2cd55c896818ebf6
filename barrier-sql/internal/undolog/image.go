package undolog

import (
	"context"
	"database/sql"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"gorm.io/gorm"

	"seckill/internal/jsonx"
)

// image is one row, by column. A value is the bytes that the database has, so that neither the driver nor
// the session's time zone or character set can change it. They are kept as text, or else in hex after "0x".
// A nil value is NULL, and a nil image is a row that does not exist.
type image map[string]*string

// row is an image with the keys of its own global locks, and of those of the rows that its foreign keys refer to.
type row struct {
	image
	locks, parents []string
}

func cellOf(raw sql.Null[[]byte]) *string {
	switch {
	case !raw.Valid:
		return nil
	case !utf8.Valid(raw.V) || strings.HasPrefix(string(raw.V), "0x"):
		return new("0x" + hex.EncodeToString(raw.V))
	}
	return new(string(raw.V))
}

func (i image) equal(other image) bool {
	return (i == nil) == (other == nil) && maps.EqualFunc(i, other, sameCell)
}

func sameCell(a, b *string) bool { return (a == nil) == (b == nil) && (a == nil || *a == *b) }

func (i image) encode() []byte {
	if i == nil {
		return nil
	}
	return jsonx.Marshal(i)
}

// exact is the expression that reads a column without loss.
func (c column) exact() string {
	expression := quote(c.name)
	switch c.dataType {
	case "float": // its own text has only six digits
		expression += " + 0e0"
	case "timestamp": // its own text depends on the session's time zone, in which an hour can occur twice
		expression = "UNIX_TIMESTAMP(" + expression + ")"
	}
	return "CAST(" + expression + " AS BINARY)"
}

var (
	numberTypes = []string{"tinyint", "smallint", "mediumint", "int", "bigint", "decimal", "float", "double", "year"}
	// These types have no character set, and are written as text all the same.
	textTypes = []string{"date", "time", "datetime", "json", "uuid", "inet4", "inet6"}
)

// literal is the SQL for a value that exact has read. Text is always in hex, so no value can end its quotes.
func (c column) literal(cell *string) string {
	if cell == nil {
		return "NULL"
	}
	digits, inHex := strings.CutPrefix(*cell, "0x")
	if _, err := hex.DecodeString(digits); !inHex || err != nil {
		digits = hex.EncodeToString([]byte(*cell))
	}
	isNumber := *cell != "" && strings.Trim(*cell, "0123456789.e+-") == "" && !strings.Contains(*cell, "--")
	switch {
	case c.dataType == "timestamp" && strings.Trim(*cell, "0.") == "":
		return "'0000-00-00 00:00:00'"
	case c.dataType == "timestamp" && isNumber:
		return "FROM_UNIXTIME(" + *cell + ")"
	case slices.Contains(numberTypes, c.dataType) && isNumber:
		return *cell
	case slices.Contains(textTypes, c.dataType):
		return "_utf8mb4 X'" + digits + "'"
	case c.charset != "":
		return "_" + c.charset + " X'" + digits + "'"
	}
	return "X'" + digits + "'"
}

// pairs returns "column = value" for each of the columns that row has.
func pairs(columns []column, row image, separator string) string {
	var parts []string
	for _, c := range columns {
		if cell, found := row[c.name]; found {
			parts = append(parts, quote(c.name)+" = "+c.literal(cell))
		}
	}
	return strings.Join(parts, separator)
}

// identity is the condition that finds a row by its primary key.
func (t *table) identity(row image) string { return "(" + pairs(t.key, row, " AND ") + ")" }

// only is the condition that finds just these rows.
func (t *table) only(rows []row) string {
	conditions := []string{"FALSE"}
	for _, row := range rows {
		conditions = append(conditions, t.identity(row.image))
	}
	return strings.Join(conditions, " OR ")
}

// read locks and returns the rows that tail, which starts with any WHERE, picks.
func (t *table) read(ctx context.Context, pool gorm.ConnPool, tail string, args ...any) (found []row, _ error) {
	var expressions []string
	for _, c := range t.columns {
		expressions = append(expressions, c.exact())
	}
	for _, name := range t.locks {
		expressions = append(expressions, name.expression())
	}
	cells, targets := make([]sql.Null[[]byte], len(expressions)), make([]any, len(expressions))
	for i := range cells {
		targets[i] = &cells[i]
	}
	query := "SELECT " + strings.Join(expressions, ", ") + " FROM " + quote(t.name) + " " + tail + " FOR UPDATE"
	err := eachRow(ctx, pool, query, args, func(rows *sql.Rows) error {
		if len(found) == maxRows {
			return errTooManyRows
		}
		err := rows.Scan(targets...)
		found = append(found, t.rowOf(cells))
		return err
	})
	return found, err
}

func (t *table) rowOf(cells []sql.Null[[]byte]) row {
	r := row{image: image{}}
	for i, c := range t.columns {
		r.image[c.name] = cellOf(cells[i])
	}
	for i, name := range t.locks {
		if cell := cells[len(t.columns)+i]; cell.Valid && name.foreign {
			r.parents = append(r.parents, name.key(cell.V))
		} else if cell.Valid {
			r.locks = append(r.locks, name.key(cell.V))
		}
	}
	return r
}
