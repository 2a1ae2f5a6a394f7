package database

import (
	"bytes"
	"encoding/json"
	"hash/fnv"
	"strconv"
	"time"

	"rfgate/drivers/source"
)

const positionVersion = 1

// position is where a reading got to, in the order of one column.
type position struct {
	Version int    `json:"version"`
	Mapping string `json:"mapping"`
	// Last is that column's value in the last row. Before counts the rows below
	// it, and Through those up to and with the last row. They show whether the
	// table has since got rows that a resumed reading would pass over.
	Last    mark  `json:"last"`
	Before  int64 `json:"before"`
	Through int64 `json:"through"`
	// First is the column's lowest value, as a number, for the progress.
	First   float64                `json:"first"`
	Pasts   map[uint64]source.Past `json:"pasts,omitempty"`
	Anchors []anchor               `json:"anchors,omitempty"`
}

// anchor is the time at which a stream of points showed an axis that its later sweeps may use.
type anchor struct {
	Stream uint64 `json:"s"`
	At     mark   `json:"at"`
}

// mark is a cell that outlasts its row.
type mark struct {
	Kind  kind   `json:"k"`
	Bytes []byte `json:"b"`
}

func (m *mark) set(c *cell)     { m.Kind, m.Bytes = c.kind, append(m.Bytes[:0], c.spelling()...) }
func (m *mark) is(c *cell) bool { return m.Kind == c.kind && bytes.Equal(m.Bytes, c.spelling()) }
func (m *mark) clone() mark     { return mark{m.Kind, bytes.Clone(m.Bytes)} }

// value is the mark as a statement's parameter.
func (m *mark) value() (any, error) {
	switch spelt := string(m.Bytes); m.Kind {
	case integer:
		return strconv.ParseInt(spelt, 10, 64)
	case float:
		return strconv.ParseFloat(spelt, 64)
	case timestamp:
		return time.Parse(time.RFC3339Nano, spelt)
	case blob:
		return m.Bytes, nil
	default:
		return spelt, nil
	}
}

func (p *position) String() string {
	coded, _ := json.Marshal(p) // its times and numbers were checked as they were read
	return string(coded)
}

// parsePosition returns nil for one that is not this mapping's.
func parsePosition(coded, digest string) *position {
	var p position
	if json.Unmarshal([]byte(coded), &p) == nil && p.Version == positionVersion && p.Mapping == digest && p.Through > 0 {
		return &p
	}
	return nil
}

func hash(data []byte) uint64 {
	h := fnv.New64a()
	h.Write(data)
	return h.Sum64()
}
