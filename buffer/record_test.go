package buffer

import (
	"bytes"
	"encoding/hex"
	"testing"
)

var sampleRecord = record{span: span{7, 9}, period: period{1000, 2000}, batch: []byte("batch")}

func TestRecordLiteralBytes(t *testing.T) {
	const want = "52465101" + "0a0b0c0d" + "0000000000000007" + "00000002" + "00000000000003e8" + "00000000000007d0" + "00000005" + "6261746368" + "2afb5735"
	if got := hex.EncodeToString(sampleRecord.append(nil, recordMarker(0x0a0b0c0d))); got != want {
		t.Errorf("got %s", got)
	}
}

func FuzzFindRecords(f *testing.F) {
	marker := recordMarker(1)
	f.Add(sampleRecord.append([]byte("before"), marker))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, r := range findRecords(data, marker) {
			if !bytes.Contains(data, r.append(nil, marker)) {
				t.Errorf("%+v is not in the file", r)
			}
		}
	})
}
