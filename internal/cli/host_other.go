//go:build !windows

package cli

import (
	"context"
	"io"
	"os"
)

func host(ctx context.Context, _ string, run func(context.Context, io.Writer) error) error {
	return run(ctx, os.Stderr)
}
