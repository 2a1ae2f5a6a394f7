package archive

import (
	"context"
	"slices"

	"rfgate/internal/store"
)

// CopyTo copies and verifies these tables, as store.Copy does, with the index
// after the frames that it lists. The retention goes along only to a store that
// has neither frames nor one of its own, where it can delete nobody else's data.
// The number of tables goes along to a store that has none.
func (a *Archive) CopyTo(ctx context.Context, to *Archive, tables []string, done func(table string, part store.Copied)) error {
	if err := a.passRetention(ctx, to); err != nil {
		return err
	}
	if err := a.passSpread(ctx, to); err != nil {
		return err
	}
	tables = slices.DeleteFunc(slices.Clone(tables), func(table string) bool { return table == IndexTable || table == RetentionTable })
	for _, table := range append(tables, IndexTable) {
		if err := store.Copy(ctx, a.store, to.store, table, func(part store.Copied) { done(table, part) }); err != nil {
			return err
		}
	}
	return nil
}

func (a *Archive) passSpread(ctx context.Context, to *Archive) error {
	if set, err := to.everSpread(ctx); set || err != nil {
		return err
	}
	tables, set, err := a.Tables(ctx)
	if !set || err != nil {
		return err
	}
	return to.SetTables(ctx, tables)
}

func (a *Archive) passRetention(ctx context.Context, to *Archive) error {
	if _, set, err := to.Retention(ctx); set || err != nil {
		return err
	}
	for _, err := range to.store.Scan(ctx, IndexTable, store.Range{}) {
		return err
	}
	retention, set, err := a.Retention(ctx)
	if !set || err != nil {
		return err
	}
	return to.SetRetention(ctx, retention)
}
