//go:build !windows

package durable_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"rfgate/internal/durable"
)

func TestRootActsAsTheOwnerAndReturns(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	const owner = 54321
	dir := t.TempDir()
	parent, file := filepath.Dir(dir), filepath.Join(dir, "state")
	if err := errors.Join(os.Chmod(parent, 0o755), os.Chown(dir, owner, owner)); err != nil {
		t.Fatal(err)
	}
	err := durable.AsOwner(dir, func() error {
		return errors.Join(durable.CheckOwner(dir), durable.WriteFile(file, nil, 0o600))
	})
	if info, statErr := os.Stat(file); err != nil || statErr != nil || info.Sys().(*syscall.Stat_t).Uid != owner {
		t.Errorf("the file is not the owner's: %v, %v", err, statErr)
	}
	err = durable.AsOwner(dir, func() error { return os.Mkdir(filepath.Join(parent, "outside"), 0o700) })
	if !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "ran as user 54321") {
		t.Errorf("writing in root's folder: %v", err)
	}
	if durable.CheckOwner(dir) == nil {
		t.Error("the process is not root again")
	}
}
