package pseudoterminal

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// Open returns the instrument's end of a new raw pseudo-terminal, and the path
// that clients open, as often as they like. Close unblocks Read and Write.
func Open() (master io.ReadWriteCloser, path string, err error) {
	blocking, slave, err := pty.Open()
	if err != nil {
		return nil, "", fmt.Errorf("open a pseudo-terminal: %w", err)
	}
	defer blocking.Close()
	file, err := interruptible(blocking)
	if err == nil {
		err = makeRaw(int(slave.Fd()))
	}
	if err != nil {
		_, _ = file.Close(), slave.Close()
		return nil, "", fmt.Errorf("set up %s: %w", slave.Name(), err)
	}
	return &terminal{master: file, slave: slave}, slave.Name(), nil
}

// terminal holds the slave open, or the master would fail when a client leaves.
type terminal struct{ master, slave *os.File }

func (t *terminal) Read(p []byte) (int, error) {
	n, err := t.master.Read(p)
	// A killed client would leave its exclusive lock behind, as the slave stays open.
	if raw, rawErr := t.slave.SyscallConn(); rawErr == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.IoctlSetInt(int(fd), unix.TIOCNXCL, 0) })
	}
	return n, err
}

func (t *terminal) Write(p []byte) (int, error) { return t.master.Write(p) }

func (t *terminal) Close() error { return errors.Join(t.master.Close(), t.slave.Close()) }

// interruptible returns a copy of the file that Go's poller serves.
func interruptible(file *os.File) (*os.File, error) {
	if err := unix.SetNonblock(int(file.Fd()), true); err != nil {
		return nil, err
	}
	var fd int
	raw, err := file.SyscallConn()
	if err != nil {
		return nil, err
	}
	controlErr := raw.Control(func(original uintptr) { fd, err = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0) })
	if err := errors.Join(controlErr, err); err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), file.Name()), nil
}

func makeRaw(fd int) error {
	settings, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	if err != nil {
		return err
	}
	settings.Iflag, settings.Oflag, settings.Lflag = 0, 0, 0
	settings.Cflag = settings.Cflag&^(unix.CSIZE|unix.PARENB) | unix.CS8
	settings.Cc[unix.VMIN], settings.Cc[unix.VTIME] = 1, 0
	return unix.IoctlSetTermios(fd, unix.TCSETS, settings)
}
