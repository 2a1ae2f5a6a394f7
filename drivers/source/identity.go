package source

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"rfgate/internal/frame"
)

// ID derives a record's identity, so that reading it again makes the same row. Its Origin
// depends on the summary and the settings alone, and may be kept for records that share them.
func ID(summary frame.Summary, settingsJSON []byte, r *Record) frame.ID {
	digest := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%s\x00%s", summary.Station, summary.Task, summary.Function, settingsJSON))
	return frame.ID{Origin: binary.BigEndian.Uint64(digest[:]), Sequence: r.Sequence}
}
