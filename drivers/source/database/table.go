package database

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

// table runs statements on a mapping's table or query.
type table struct {
	*mapping
	db *sql.DB
	// from is the FROM clause, and selected the list of columns that are scanned into targets.
	from, selected string
	targets        []any
	// names are the columns' own, and quoted the same as a statement has them.
	names, quoted [fieldCount]string
}

// run gives a statement's rows to use, in a transaction that is never committed.
func (t *table) run(ctx context.Context, statement string, parameter *mark, use func(*sql.Rows) error) error {
	var parameters []any
	if parameter != nil {
		value, err := parameter.value()
		if err != nil {
			return err
		}
		parameters = append(parameters, value)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	tx, err := t.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: t.dialect.readOnly})
	if err != nil {
		return t.failure("cannot reach the database", err)
	}
	defer func() { _ = tx.Rollback() }() // nothing was written
	if t.dialect.prelude != "" {
		if _, err := tx.ExecContext(ctx, t.dialect.prelude); err != nil {
			return t.failure("cannot set up the session", err)
		}
	}
	const refused = "the database refuses to read the table or query"
	prepared, err := tx.PrepareContext(ctx, statement) // or MySQL would round a FLOAT to six digits
	if err != nil {
		return t.failure(refused, err)
	}
	defer prepared.Close()
	rows, err := prepared.QueryContext(ctx, parameters...)
	if err != nil {
		return t.failure(refused, err)
	}
	defer rows.Close()
	if err := use(rows); err != nil {
		cancel() // or closing would first fetch all the other rows
		return err
	}
	return t.failure("the reading broke off", rows.Err())
}

// each scans every row of a statement into targets, and calls take.
func (t *table) each(ctx context.Context, statement string, parameter *mark, targets []any, take func() error) error {
	return t.run(ctx, statement, parameter, func(rows *sql.Rows) error {
		for rows.Next() {
			if err := rows.Scan(targets...); err != nil {
				return t.failure("the reading broke off", err)
			}
			if err := take(); err != nil {
				return err
			}
		}
		return nil
	})
}

// rows reads the mapped columns of the rows that meet a condition.
func (t *table) rows(ctx context.Context, condition string, parameter *mark, take func() error) error {
	return t.each(ctx, "SELECT "+t.selected+t.from+" WHERE "+condition, parameter, t.targets, take)
}

// one reads a statement's only row.
func (t *table) one(ctx context.Context, statement string, parameter *mark, targets ...any) error {
	return t.each(ctx, statement, parameter, targets, func() error { return nil })
}

func (t *table) columnsOf(ctx context.Context, from string) (types []*sql.ColumnType, err error) {
	t.from = " FROM " + from + " q"
	err = t.run(ctx, "SELECT *"+t.from+" WHERE 1 = 0", nil, func(rows *sql.Rows) (err error) {
		types, err = rows.ColumnTypes()
		return t.failure("cannot list the columns", err)
	})
	return types, err
}

func (t *table) findColumns(ctx context.Context) ([]*sql.ColumnType, error) {
	if t.query != "" {
		return t.columnsOf(ctx, "("+t.query+"\n)") // it may end in a comment
	}
	types, err := t.columnsOf(ctx, t.dialect.quoteTable(t.table))
	if fold := t.dialect.fold; err != nil && fold != nil && fold(t.table) != t.table {
		return t.columnsOf(ctx, t.dialect.quoteTable(fold(t.table)))
	}
	return types, err
}

// bind finds the mapping's columns, and points them at a row.
func (t *table) bind(ctx context.Context, r *row) error {
	types, err := t.findColumns(ctx)
	if err != nil {
		return err
	}
	var names, selected []string
	for _, column := range types {
		names = append(names, column.Name())
	}
	for f, wanted := range t.columns {
		if constant := t.constants[f]; constant != nil {
			r[f] = cell{kind: text, bytes: constant}
		}
		if wanted == "" {
			continue
		}
		i := slices.Index(names, wanted)
		if i < 0 {
			i = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, wanted) })
		}
		if i < 0 {
			return fmt.Errorf("%s: there is no column %q; use one of %s", field(f).columnKey(), wanted, strings.Join(names, ", "))
		}
		typeName := strings.ToUpper(types[i].DatabaseTypeName())
		r[f].zoned = slices.Contains(t.dialect.zoned, typeName)
		r[f].single = t.dialect == postgres && typeName == "FLOAT4" || t.dialect == sqlServer && typeName == "REAL"
		t.names[f], t.quoted[f] = names[i], "q."+t.dialect.quote(names[i])
		selected, t.targets = append(selected, t.dialect.selecting+t.quoted[f]), append(t.targets, &r[f])
	}
	t.selected = strings.Join(selected, ", ")
	return nil
}
