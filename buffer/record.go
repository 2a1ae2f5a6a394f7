package buffer

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"sort"
)

const (
	// recordBytes is where a record is cut: it bounds what one bad page can cost,
	// and is large enough that the settings, which each record repeats, take about 1%.
	recordBytes = 32 << 10

	recordMagic      = "RFQ\x01" // the last byte is the format's version
	recordHeaderSize = len(recordMagic) + 4 + 8 + 4 + 8 + 8 + 4
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// period is the earliest and latest time of some frames, in Unix milliseconds.
type period struct {
	From int64 `json:"from_ms"`
	To   int64 `json:"to_ms"`
}

func (p period) union(other period) period {
	return period{min(p.From, other.From), max(p.To, other.To)}
}

// record is a batch of frames at consecutive positions. It can be found and
// checked without the file's page structure.
type record struct {
	span
	period
	batch []byte
}

// recordMarker begins each record of a file. The file's random id keeps the
// disk's leftovers from other files from passing for its records.
func recordMarker(fileID uint32) []byte {
	return binary.BigEndian.AppendUint32([]byte(recordMagic), fileID)
}

func (r record) append(dst, marker []byte) []byte {
	start := len(dst)
	dst = append(dst, marker...)
	dst = binary.BigEndian.AppendUint64(dst, r.First)
	dst = binary.BigEndian.AppendUint32(dst, uint32(r.length()))
	dst = binary.BigEndian.AppendUint64(dst, uint64(r.From))
	dst = binary.BigEndian.AppendUint64(dst, uint64(r.To))
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(r.batch)))
	dst = append(dst, r.batch...)
	return binary.BigEndian.AppendUint32(dst, crc32.Checksum(dst[start:], castagnoli))
}

func (r record) size() int { return recordHeaderSize + len(r.batch) + crc32.Size }

// parseRecord reads the intact record that data begins with.
func parseRecord(data, marker []byte) (r record, ok bool) {
	if len(data) < recordHeaderSize+crc32.Size || !bytes.HasPrefix(data, marker) {
		return r, false
	}
	header := data[len(marker):]
	batchSize := binary.BigEndian.Uint32(header[28:])
	if uint64(batchSize) > uint64(len(data)-recordHeaderSize-crc32.Size) {
		return r, false
	}
	end := recordHeaderSize + int(batchSize)
	r.First = binary.BigEndian.Uint64(header)
	r.End = r.First + uint64(binary.BigEndian.Uint32(header[8:]))
	r.period = period{int64(binary.BigEndian.Uint64(header[12:])), int64(binary.BigEndian.Uint64(header[20:]))}
	r.batch = data[recordHeaderSize:end]
	return r, r.End > r.First && crc32.Checksum(data[:end], castagnoli) == binary.BigEndian.Uint32(data[end:])
}

// records are sorted by position, perhaps with holes.
type records []record

// findRecords returns the intact records in a file's bytes.
//
// Closed files are always read this way, never through bbolt, which trusts its
// pages: damage there can panic, or recurse until the process dies. So recovery
// is no special path that runs once in a year.
func findRecords(data, marker []byte) (found records) {
	for {
		at := bytes.Index(data, marker)
		if at < 0 {
			break
		}
		skip := 1
		if r, ok := parseRecord(data[at:], marker); ok {
			found, skip = append(found, r), r.size()
		}
		data = data[at+skip:]
	}
	// bbolt copies on write, so its free pages hold earlier copies of a record.
	slices.SortFunc(found, func(a, b record) int { return cmp.Compare(a.First, b.First) })
	return slices.CompactFunc(found, func(a, b record) bool { return a.First == b.First })
}

// search returns the index of the record that holds a position, or else of the next one.
func (rs records) search(position uint64) int {
	return sort.Search(len(rs), func(i int) bool { return rs[i].End > position })
}

func (rs records) size() (bytes int) {
	for _, r := range rs {
		bytes += r.size()
	}
	return bytes
}
