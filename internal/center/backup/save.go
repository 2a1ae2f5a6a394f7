package backup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"rfgate/internal/durable"
)

// Save writes a private file, which takes its name only once it is synced and has been read back whole.
// It replaces nothing but an earlier backup.
func Save(path string, write func(io.Writer) error) (bytes int64, _ error) {
	if err := checkReplaceable(path); err != nil {
		return 0, err
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err != nil {
		return 0, err
	}
	if err = write(file); err == nil {
		bytes, _ = file.Seek(0, io.SeekCurrent)
		err = errors.Join(file.Sync(), Read(io.NewSectionReader(file, 0, bytes), func(string, []byte) error { return nil }))
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = durable.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return bytes, err
}

func checkReplaceable(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	head := make([]byte, len(magic))
	if info.Mode().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if n, _ := io.ReadFull(file, head); n == 0 || string(head) == magic {
			return nil
		}
	}
	return fmt.Errorf("%s exists and is not a backup; name a new file", path)
}
