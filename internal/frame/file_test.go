package frame_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"reflect"
	"testing"

	"rfgate/internal/frame"
	"rfgate/internal/testkit"
)

const literalFile = "5246474154452d4652414d45530a01" + "0000004f" + literalBatch + "0000004f" + literalBatch + "00000000"

func readFile(file []byte) (all []frame.Frame, failures error) {
	for frames, err := range frame.ReadFile(bytes.NewReader(file)) {
		all, failures = append(all, frames...), errors.Join(failures, err)
	}
	return all, failures
}

func TestFileBytes(t *testing.T) {
	var file bytes.Buffer
	w, frames := frame.NewFileWriter(&file), literalFrames(t)
	testkit.Must(t, errors.Join(w.Write(frames), w.Write(frames), w.Close()))
	if got := hex.EncodeToString(file.Bytes()); got != literalFile {
		t.Errorf("written as %s", got)
	}
	if got, err := readFile(file.Bytes()); err != nil || !reflect.DeepEqual(got, append(frames, frames...)) {
		t.Errorf("read as %+v, %v", got, err)
	}
}

func TestEveryCutOfAFileIsAnError(t *testing.T) {
	whole := unhex(t, literalFile)
	for at := range whole {
		if _, err := readFile(whole[:at]); err == nil {
			t.Errorf("cut to %d bytes: no error", at)
		}
	}
}

func TestZeroedLengthIsNotTheEndOfAFile(t *testing.T) {
	file := unhex(t, literalFile)
	clear(file[len(frame.FileMagic):][:4])
	if got, err := readFile(file); !errors.Is(err, frame.ErrFileBroken) {
		t.Errorf("%d frames, %v", len(got), err)
	}
}

func TestDamagedBatchSparesTheNext(t *testing.T) {
	file := unhex(t, literalFile)
	file[len(frame.FileMagic)+20] ^= 1
	if got, err := readFile(file); err == nil || errors.Is(err, frame.ErrFileBroken) || !reflect.DeepEqual(got, literalFrames(t)) {
		t.Errorf("read as %+v, %v", got, err)
	}
}

func FuzzReadFile(f *testing.F) {
	f.Add(unhex(f, literalFile))
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := readFile(file); err == nil && !bytes.HasSuffix(file, make([]byte, 4)) {
			t.Error("a file without its end was taken for whole")
		}
	})
}
