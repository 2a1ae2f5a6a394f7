//go:build !linux

package pseudoterminal

import (
	"errors"
	"fmt"
	"io"
	"runtime"
)

// Open fails, since it needs Linux.
func Open() (master io.ReadWriteCloser, path string, err error) {
	return nil, "", fmt.Errorf("a pseudo-terminal on %s is an %w; let the simulator listen on TCP instead", runtime.GOOS, errors.ErrUnsupported)
}
