package undolog

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm/clause"
)

// insert finds its rows by the keys that the statement gives, or else by those that the database has generated.
func (s *statement) insert(ctx context.Context, asked rendered) (rendered, error) {
	t, err := s.table(ctx, asked, "INSERT INTO", "(", "VALUES")
	if err != nil {
		return asked, err
	}
	values, _ := s.built.Clauses["VALUES"].Expression.(clause.Values)
	count := max(len(values.Values), 1)
	keys, err := s.givenKeys(t, values)
	if err = cmp.Or(err, t.allows("INSERT", nil)); err != nil {
		return asked, err
	}
	if count > maxRows {
		return asked, errTooManyRows
	}
	var before []row
	if conflict, upsert := s.built.Clauses["ON CONFLICT"].Expression.(clause.OnConflict); upsert {
		if before, err = s.met(ctx, t, conflict, keys, values); err != nil {
			return asked, err
		}
		if len(before) == 0 { // it must fail on a row that is committed meanwhile, or the rollback would delete that row
			asked = s.render("", slices.DeleteFunc(slices.Clone(s.built.BuildClauses), func(name string) bool { return name == "ON CONFLICT" })...)
			if len(t.unique) > 0 {
				s.ifDuplicate = t.errVagueUpsert()
			}
		}
	}
	s.finish = func() error {
		if keys.sql == "" { // the ids of one statement's rows follow each other
			keys.sql = "WHERE " + quote(t.key[0].name) + " IN (LAST_INSERT_ID() + ? * @@auto_increment_increment" +
				strings.Repeat(", LAST_INSERT_ID() + ? * @@auto_increment_increment", count-1) + ")"
			for i := range count {
				keys.args = append(keys.args, i)
			}
		}
		after, err := t.read(ctx, s.pool, keys.sql, keys.args...)
		if err == nil && len(after) != count {
			err = cannotUndo("%d rows were inserted into %s, and %d are found by their keys", count, t.name, len(after))
		}
		if err != nil {
			return err
		}
		return s.write(ctx, t, before, after, true)
	}
	return asked, nil
}

// met locks and returns the rows that an upsert will update. GORM makes one for Save and for associations.
func (s *statement) met(ctx context.Context, t *table, conflict clause.OnConflict, keys rendered, values clause.Values) ([]row, error) {
	if err := t.allows("UPDATE", assignedBy(conflict.DoUpdates)); err != nil || keys.sql == "" {
		return nil, err
	}
	rows, err := t.read(ctx, s.pool, keys.sql, keys.args...)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	if len(rows) != len(values.Values) {
		return nil, cannotUndo("an upsert into %s has both new and existing rows", t.name)
	}
	if len(t.unique) > 0 { // a row that keeps its unique values can meet only itself
		unchanged, given := matching(values, slices.Concat(t.key, t.unique))
		if given != len(values.Values) {
			return nil, t.errVagueUpsert()
		}
		if same, err := t.read(ctx, s.pool, unchanged.sql, unchanged.args...); err != nil || len(same) != len(rows) {
			return nil, cmp.Or(err, t.errVagueUpsert())
		}
	}
	return rows, s.lock(ctx, t, rows)
}

func (t *table) errVagueUpsert() error {
	return cannotUndo("an upsert could meet a row of %s by a unique key other than the primary one", t.name)
}

// givenKeys returns the WHERE that finds the rows to be inserted. It is empty if the database generates their keys.
func (s *statement) givenKeys(t *table, values clause.Values) (rendered, error) {
	keys, given := matching(values, t.key)
	switch {
	case given > 0 && given == len(values.Values):
		return keys, nil
	case given > 0 || len(t.key) > 1 || !t.key[0].autoIncrement || givesExpression(values, t.key[0]):
		return keys, cannotUndo("the rows for %s must all have their primary key, or all leave it to AUTO_INCREMENT", t.name)
	}
	return rendered{}, nil
}

// matching returns the WHERE that finds rows by their values for the columns, and how many rows give them all.
func matching(values clause.Values, columns []column) (where rendered, given int) {
	var rows []string
	for _, row := range values.Values {
		var parts []string
		for _, c := range columns {
			i := slices.IndexFunc(values.Columns, func(given clause.Column) bool { return strings.EqualFold(given.Name, c.name) })
			if i < 0 || isComputed(row[i]) || c.autoIncrement && isZero(row[i]) {
				continue
			}
			parts, where.args = append(parts, quote(c.name)+" <=> ?"), append(where.args, row[i])
		}
		if len(parts) == len(columns) {
			rows = append(rows, "("+strings.Join(parts, " AND ")+")")
		}
	}
	where.sql = "WHERE " + strings.Join(rows, " OR ")
	return where, len(rows)
}

func isComputed(value any) bool {
	_, computed := value.(clause.Expression)
	return computed
}

func isZero(value any) bool {
	pointee := reflect.Indirect(reflect.ValueOf(value))
	return !pointee.IsValid() || pointee.IsZero()
}

func givesExpression(values clause.Values, key column) bool {
	i := slices.IndexFunc(values.Columns, func(given clause.Column) bool { return strings.EqualFold(given.Name, key.name) })
	return i >= 0 && slices.ContainsFunc(values.Values, func(row []any) bool { return isComputed(row[i]) })
}
