// Package database reads measurements from a relational database, as a mapping file describes them.
package database

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"rfgate/drivers/source"
)

type database struct {
	*mapping
	options source.Options
}

// Open checks a mapping file. It is Read that connects.
func Open(mappingPath string, options source.Options) (source.Source, error) {
	text, err := os.ReadFile(mappingPath)
	if err != nil {
		return nil, err
	}
	m, err := parseMapping(mappingPath, text, options)
	if err != nil {
		return nil, err
	}
	if err := m.findPassword(); err != nil {
		return nil, fmt.Errorf("%s: %w", mappingPath, err)
	}
	return &database{m, options}, nil
}

func (d *database) Read(ctx context.Context, position string, sink source.Progress) error {
	db, err := d.dialect.open(&d.address)
	if err != nil {
		return d.failure("cannot open the database", err)
	}
	defer db.Close()
	r := &reading{table: table{mapping: d.mapping, db: db}, sink: sink, order: fieldKey}
	if d.has(fieldLevel) || !d.has(fieldKey) {
		r.order = fieldTime
	}
	r.describer.mapping = d.mapping
	r.times = timeReader{
		millisPer: d.millisPer, zones: map[string]*time.Location{"": d.options.Zone}, pasts: map[uint64]source.Past{},
		sorted: r.order == fieldTime || d.columns[fieldKey] == d.columns[fieldTime],
	}
	switch {
	case d.has(fieldLevel):
		r.shape = &points{reading: r, open: map[string]*gathering{}, axes: map[uint64][]*axis{}}
	case d.has(fieldRMTP):
		r.shape = &frames{reading: r, streams: map[string]*stream{}}
	default:
		r.shape = &sweeps{reading: r}
	}
	if err := r.read(ctx, parsePosition(position, d.digest)); err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return nil
}
