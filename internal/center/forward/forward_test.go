package forward

import (
	"bytes"
	"path/filepath"
	"slices"
	"testing"

	"go.uber.org/goleak"

	"rfgate/internal/api"
	"rfgate/internal/archive"
	"rfgate/internal/frame"
	"rfgate/internal/store/embedded"
	"rfgate/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestTheLatestContentWinsInAnyOrder(t *testing.T) {
	s := testkit.NewSweeper(t, "s1", "old", 11)
	content := func(n int, dataType frame.DataType, provisional bool) frame.Frame {
		f := s.Sweep(0)
		f.Type, f.Data = dataType, s.Sweep(n).Data
		return f.Restamped(frame.Stamp{Clock: frame.Clock{Source: frame.ClockImported}, Provisional: provisional})
	}
	row := func(version int) item {
		return item{Frame: content(version, frame.TypeMaxHold, false), version: uint64(version)}
	}
	removal := item{Frame: row(2).Frame, kind: kindRemoval, version: 2}
	whole := item{Frame: content(1, frame.TypeData, false)}
	for name, c := range map[string]struct {
		items []item
		want  []byte
	}{
		"recounts":                  {[]item{row(1), row(2), row(3)}, row(3).Data},
		"a removal":                 {[]item{row(1), removal, row(1)}, nil},
		"a row after its removal":   {[]item{row(1), removal, row(3)}, row(3).Data},
		"a sweep and its beginning": {[]item{{Frame: content(2, frame.TypeData, true), version: 5}, whole, whole}, whole.Data},
	} {
		for _, order := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
			for _, batchFrames := range []int{1, 3} {
				var sealed []frame.Frame
				for _, i := range order {
					f, _ := c.items[i].seal(nil, centerID{1})
					sealed = append(sealed, f)
				}
				if got := storedAfter(t, sealed, batchFrames); !bytes.Equal(got, c.want) {
					t.Errorf("%s in the order %v, %d to a batch: the wrong content stays", name, order, batchFrames)
				}
			}
		}
	}
}

func storedAfter(t *testing.T, sealed []frame.Frame, batchFrames int) (data []byte) {
	dir := t.TempDir()
	rows, err := embedded.Open(filepath.Join(dir, "store.db"))
	testkit.Must(t, err)
	defer rows.Close()
	links, err := Open(filepath.Join(dir, "links"), api.Pin{2}, rows, testkit.Log(t))
	testkit.Must(t, err)
	for batch := range slices.Chunk(sealed, batchFrames) {
		if refused, err := links.Receive(t.Context(), batch, Sender{MayWriteAs: api.StationPatterns{"s1"}.Cover}); err != nil || len(refused) > 0 {
			t.Fatal(refused, err)
		}
	}
	for f, err := range archive.New(rows).Frames(t.Context(), archive.Query{Station: "s1", Types: []frame.DataType{sealed[0].Type}}) {
		testkit.Must(t, err)
		data = append(data, f.Data...)
	}
	return data
}

func FuzzUnseal(f *testing.F) {
	f.Add([]byte("\x01\x00\x00\x00\x00\x00\x00\x00\x00\x07\x00\x01centerIDdata"))
	f.Fuzz(func(t *testing.T, data []byte) {
		it, err := unseal(frame.Frame{Data: data})
		if err != nil || len(it.path) > 1<<18 {
			return
		}
		sealed, _ := it.seal(nil, centerID{9})
		again, err := unseal(sealed)
		if err != nil || !again.path.has(centerID{9}) || !bytes.HasPrefix(again.path, it.path) || again.version != it.version || !bytes.Equal(again.Data, it.Data) {
			t.Errorf("%+v became %+v, %v", it, again, err)
		}
	})
}
