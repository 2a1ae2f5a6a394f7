package frame_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"rfgate/internal/frame"
	"rfgate/internal/testkit"
)

const literalBatch = "52464201" +
	"011d7b2273746174696f6e223a227331222c227072696f72697479223a307d027b7d" +
	"020102030405060708" +
	"03060080c0e285e3680e0701000007026869" +
	"030600f3030203010000" +
	"e829b74e"

func decodeBatch(batch []byte) ([]frame.Frame, error) {
	return frame.DecodeBatch(nil, batch, &frame.MetaCache{})
}

func withChecksum(body []byte) []byte {
	return binary.BigEndian.AppendUint32(slices.Clip(body), crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli)))
}

func literalFrames(t testing.TB) []frame.Frame {
	meta, err := frame.NewMeta(frame.Summary{Station: "s1"}, frame.Settings{})
	testkit.Must(t, err)
	const origin = 0x0102030405060708
	return []frame.Frame{
		{ID: frame.ID{Origin: origin, Sequence: 7}, Type: frame.TypeDescription, UnixMilli: testkit.Epoch, Meta: meta, Data: unhex(t, "01000007026869")},
		{ID: frame.ID{Origin: origin, Sequence: 8}, Type: frame.TypeDescription, UnixMilli: testkit.Epoch - 250, Meta: meta, Data: unhex(t, "010000")},
	}
}

func TestBatchBytes(t *testing.T) {
	if got := frame.EncodeBatch(literalFrames(t)); !bytes.Equal(got, unhex(t, literalBatch)) {
		t.Errorf("coded as %x", got)
	}
	if got, err := decodeBatch(unhex(t, literalBatch)); err != nil || !reflect.DeepEqual(got, literalFrames(t)) {
		t.Errorf("decoded as %+v, %v", got, err)
	}
}

func TestAnyBatchComesBackExact(t *testing.T) {
	metas := []*frame.Meta{testkit.NewSweeper(t, "s1", "fm", 3).Meta, testkit.NewSweeper(t, "站二", "tv", 9).Meta}
	anyFrame := rapid.Custom(func(t *rapid.T) frame.Frame {
		return frame.Frame{
			ID:   frame.ID{Origin: rapid.SampledFrom([]uint64{0, 1, 1 << 63}).Draw(t, "origin"), Sequence: rapid.Uint64().Draw(t, "sequence")},
			Type: frame.DataType(rapid.Byte().Draw(t, "type")), UnixMilli: rapid.Int64().Draw(t, "time"),
			Meta: rapid.SampledFrom(metas).Draw(t, "meta"), Data: rapid.SliceOfN(rapid.Byte(), 1, 200).Draw(t, "data"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(anyFrame, 1, 30).Draw(t, "frames")
		if got, err := decodeBatch(frame.EncodeBatch(want)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("came back as %+v, %v", got, err)
		}
	})
}

func TestEveryDamageToABatchIsAnError(t *testing.T) {
	whole := unhex(t, literalBatch)
	for at := range whole {
		if got, err := decodeBatch(whole[:at]); err == nil || len(got) > 0 {
			t.Errorf("cut to %d bytes: %d frames, %v", at, len(got), err)
		}
		for flip := 1; flip < 256; flip++ {
			damaged := bytes.Clone(whole)
			damaged[at] ^= byte(flip)
			if got, err := decodeBatch(damaged); err == nil || errors.Is(err, frame.ErrVersion) || len(got) > 0 {
				t.Fatalf("byte %d flipped by %02x: %d frames, %v", at, flip, len(got), err)
			}
		}
	}
}

func TestBatchLimitIsExact(t *testing.T) {
	frames := slices.Repeat(literalFrames(t)[:1], frame.MaxBatchFrames+1)
	if got, err := decodeBatch(frame.EncodeBatch(frames[1:])); err != nil || len(got) != frame.MaxBatchFrames {
		t.Errorf("at the limit: %d frames, %v", len(got), err)
	}
	if _, err := decodeBatch(frame.EncodeBatch(frames)); err == nil {
		t.Error("one frame over the limit was taken")
	}
}

func TestNewerVersionsAreNotDamage(t *testing.T) {
	cell := frame.Frame{Meta: metaFor(0, 0), Data: []byte{2, 0, 0}}
	_, batchErr := decodeBatch(withChecksum([]byte("RFB\x02anything")))
	_, fileErr := readFile([]byte("RFGATE-FRAMES\n\x02anything"))
	for name, err := range map[string]error{"batch": batchErr, "file": fileErr, "check": cell.Check(), "decode": new(frame.Content).Decode(cell)} {
		if !errors.Is(err, frame.ErrVersion) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func FuzzDecodeBatch(f *testing.F) {
	whole := unhex(f, literalBatch)
	f.Add(whole[:len(whole)-crc32.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		if frames, _ := decodeBatch(withChecksum(body)); len(frames) > 0 {
			if again, err := decodeBatch(frame.EncodeBatch(frames)); err != nil || !reflect.DeepEqual(again, frames) {
				t.Errorf("%+v became %+v, %v", frames, again, err)
			}
		}
	})
}
