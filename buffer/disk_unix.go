//go:build !windows

package buffer

import "golang.org/x/sys/unix"

func diskSpace(dir string) (free, total int64, err error) {
	var s unix.Statfs_t
	err = unix.Statfs(dir, &s)
	block := int64(s.Bsize) //nolint:unconvert // its type varies by platform
	return int64(s.Bavail) * block, int64(s.Blocks) * block, err
}
