package database

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

type kind uint8

// Stored positions hold these numbers.
const (
	null kind = iota
	integer
	float
	text
	blob
	timestamp
)

// cell is one column of the current row. Its memory is used again for the next.
type cell struct {
	kind kind
	// bytes spell a value of any kind, but for a float, which spells itself only when asked.
	bytes   []byte
	integer int64
	float   float64
	time    time.Time
	// zoned and single come from the column's type: its times are instants, its floats have 32 bits.
	zoned, single bool
}

// Scan takes a value from a driver.
func (c *cell) Scan(value any) error {
	c.bytes = c.bytes[:0]
	switch v := value.(type) {
	case nil:
		c.kind = null
	case int64:
		c.kind, c.integer, c.bytes = integer, v, strconv.AppendInt(c.bytes, v, 10)
	case uint64:
		if v <= math.MaxInt64 {
			return c.Scan(int64(v))
		}
		c.kind, c.bytes = text, strconv.AppendUint(c.bytes, v, 10)
	case float32:
		c.setSingle(float64(v))
	case float64:
		if c.kind, c.float = float, v; c.single {
			c.setSingle(v)
		}
	case string:
		c.kind, c.bytes = text, append(c.bytes, v...)
	case []byte:
		c.kind, c.bytes = blob, append(c.bytes, v...)
	case time.Time:
		if c.zoned {
			v = v.UTC()
		}
		c.kind, c.time, c.bytes = timestamp, v, v.AppendFormat(c.bytes, time.RFC3339Nano)
	default:
		c.kind, c.bytes = text, fmt.Append(c.bytes, v)
	}
	return nil
}

// setSingle keeps 88.1 from becoming 88.09999847.
func (c *cell) setSingle(v float64) {
	c.kind, c.bytes = text, strconv.AppendFloat(c.bytes, v, 'f', -1, 32)
}

func (c *cell) clone() cell {
	clone := *c
	clone.bytes = bytes.Clone(c.bytes)
	return clone
}

func (c *cell) spelling() []byte {
	if c.kind == float && len(c.bytes) == 0 {
		c.bytes = strconv.AppendFloat(c.bytes, c.float, 'f', -1, 64)
	}
	return c.bytes
}

// String leaves out the padding of a CHAR column.
func (c *cell) String() string { return string(bytes.TrimSpace(c.spelling())) }

// number is NaN for an empty cell.
func (c *cell) number() (float64, error) {
	switch c.kind {
	case integer:
		return float64(c.integer), nil
	case float:
		return c.float, nil
	}
	return parseNumber(c.bytes)
}

// parseNumber takes a decimal comma too. What stands for no value is NaN.
func parseNumber(spelt []byte) (float64, error) {
	spelt = bytes.TrimSpace(spelt)
	if n, err := strconv.ParseFloat(string(spelt), 64); err == nil {
		return n, nil
	}
	plain := strings.Replace(strings.Trim(string(spelt), `"`), ",", ".", 1)
	if plain == "" || strings.EqualFold(plain, "null") || strings.EqualFold(plain, "-nan") {
		return math.NaN(), nil
	}
	n, err := strconv.ParseFloat(plain, 64)
	if err != nil {
		return 0, fmt.Errorf("%.24q is not a number", spelt)
	}
	return n, nil
}

func parseDecimal(spelt string) (float64, error) {
	n, err := parseNumber([]byte(spelt))
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, errors.New("it is not a number; write one such as -12.5")
	}
	return n, nil
}

// eachNumber reads a delimited list, a PostgreSQL array or a JSON array.
func eachNumber(list []byte, take func(float64) error) error {
	if bare := bytes.TrimSpace(list); bytes.ContainsRune(bare, '\t') && !bytes.ContainsAny(bare, ";|[{") {
		list = bytes.Trim(list, " \r\n") // between tabs, an empty first or last bin keeps its place
	} else {
		list = bare
	}
	if _, array, bounded := bytes.Cut(list, []byte("]=")); bounded { // PostgreSQL's, if it does not count from 1
		list = array
	}
	separators := []string{";", "|", "\t", ","} // the comma comes last, as it marks decimals beside the others
	if n := len(list); n >= 2 && (list[0] == '{' && list[n-1] == '}' || list[0] == '[' && list[n-1] == ']') {
		list, separators = bytes.TrimSpace(list[1:n-1]), []string{";", ","}
	}
	items := bytes.FieldsSeq(list)
	for _, separator := range separators {
		if bytes.IndexByte(list, separator[0]) >= 0 {
			items = bytes.SplitSeq(bytes.TrimSuffix(list, []byte(separator)), []byte(separator))
			break
		}
	}
	for item := range items {
		n, err := parseNumber(item)
		if err == nil {
			err = take(n)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
