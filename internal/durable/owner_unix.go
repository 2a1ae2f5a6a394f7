//go:build !windows

package durable

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"syscall"
)

// otherOwner returns a folder's owner if this process is root and the owner is not.
func otherOwner(dir string) (uid, gid int, found bool) {
	info, err := os.Stat(dir)
	if err != nil || os.Geteuid() != 0 {
		return 0, 0, false
	}
	stat := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid), int(stat.Gid), stat.Uid != 0
}

// CheckOwner keeps root from writing in another user's data folder: that user could not read the files afterwards.
func CheckOwner(dir string) error {
	if uid, _, found := otherOwner(dir); found {
		return fmt.Errorf("%s belongs to another user, who could not read what root writes there; run this command with: sudo -u '#%d'", dir, uid)
	}
	return nil
}

// AsOwner runs work. If root calls it on another user's folder, the whole process is that user meanwhile,
// so a command under sudo leaves no file that the service cannot use.
func AsOwner(dir string, work func() error) (err error) {
	uid, gid, found := otherOwner(dir)
	if !found {
		return work()
	}
	rootGID := os.Getegid()
	rootGroups, err := os.Getgroups()
	if err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, syscall.Seteuid(0), syscall.Setegid(rootGID), syscall.Setgroups(rootGroups))
	}()
	name, groups := account(uid)
	if err := errors.Join(syscall.Setgroups(groups), syscall.Setegid(gid), syscall.Seteuid(uid)); err != nil {
		return fmt.Errorf("act as %s, who owns %s: %w", name, dir, err)
	}
	if err = work(); errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w (this ran as %s, who owns %s, and who needs that access)", err, name, dir)
	}
	return err
}

// account returns a user's name, and groups such as the one that opens serial ports.
func account(uid int) (name string, groups []int) {
	owner, err := user.LookupId(strconv.Itoa(uid))
	if err != nil {
		return "user " + strconv.Itoa(uid), nil
	}
	ids, _ := owner.GroupIds() // the folder is writable without them
	for _, id := range ids {
		if group, err := strconv.Atoi(id); err == nil {
			groups = append(groups, group)
		}
	}
	return owner.Username, groups
}
