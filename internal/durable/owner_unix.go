//go:build !windows

package durable

import (
	"fmt"
	"os"
	"syscall"
)

// CheckOwner keeps root from writing in another user's data folder: that user could not read the files afterwards.
func CheckOwner(dir string) error {
	if info, err := os.Stat(dir); err == nil && os.Geteuid() == 0 {
		if owner := info.Sys().(*syscall.Stat_t).Uid; owner != 0 {
			return fmt.Errorf("%s belongs to another user, who could not read what root writes there; run this command with: sudo -u '#%d'", dir, owner)
		}
	}
	return nil
}
