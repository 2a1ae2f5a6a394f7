//go:build !windows

package config_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"rfgate/agent/config"
	"rfgate/internal/testkit"
)

func TestReplaceKeepsTheOwner(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	path := filepath.Join(t.TempDir(), "station.toml")
	testkit.Must(t, errors.Join(os.WriteFile(path, nil, 0o600), os.Chown(path, 1234, 5678), config.Replace(path, nil, []byte("a"))))
	info, err := os.Stat(path)
	testkit.Must(t, err)
	if stat := info.Sys().(*syscall.Stat_t); stat.Uid != 1234 || stat.Gid != 5678 {
		t.Errorf("the owner is %d:%d", stat.Uid, stat.Gid)
	}
}
