//go:build !windows

package config

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner does what it may: only root gives a file away, while any member can give it a group.
func keepOwner(file *os.File, like fs.FileInfo) {
	stat := like.Sys().(*syscall.Stat_t)
	_ = file.Chown(-1, int(stat.Gid))
	_ = file.Chown(int(stat.Uid), -1)
}
