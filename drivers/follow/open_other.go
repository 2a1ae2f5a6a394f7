//go:build !windows

package follow

import "os"

func openShared(path string) (*os.File, error) { return os.Open(path) }
