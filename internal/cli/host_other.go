//go:build !windows

package cli

import (
	"context"
	"io"
	"os"
)

// host has no flags where a service is an ordinary process.
type host struct{}

func (*host) Run(ctx context.Context, _ string, run func(context.Context, io.Writer) error) error {
	return run(ctx, os.Stderr)
}
