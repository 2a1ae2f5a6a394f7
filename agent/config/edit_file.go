package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"rfgate/internal/durable"
)

// ErrChanged means that a file is no longer the one that an edit was made for.
var ErrChanged = errors.New("station.toml was changed by someone else meanwhile, so nothing was saved")

// Replace durably puts edited in place of a file that still holds was. A symlink to it, its mode and, if this user may, its owner stay.
func Replace(path string, was, edited []byte) error {
	err := replace(path, was, edited)
	if err != nil && !errors.Is(err, ErrChanged) {
		return fmt.Errorf("%s cannot be written: %w; let the agent's user write the file and its folder, or edit it by hand and run rfgate reload", path, err)
	}
	return err
}

func replace(path string, was, edited []byte) error {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	// A rename would also replace a file that was made read-only.
	old, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	info, err := old.Stat()
	if err = errors.Join(err, old.Close()); err != nil {
		return err
	} else if info.Mode().Perm()&0o222 == 0 { // which does not stop root
		return errors.New("it is read-only")
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	keepOwner(file, info)
	_, err = file.Write(edited)
	if err = errors.Join(err, file.Chmod(info.Mode()), file.Sync(), file.Close()); err != nil {
		return err
	}
	// As late as can be, since editors take no lock.
	if now, err := Read(path); err != nil || !bytes.Equal(now, was) {
		return ErrChanged
	}
	return durable.Rename(file.Name(), path)
}
