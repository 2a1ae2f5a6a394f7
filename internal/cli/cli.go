// Package cli is what the two programs' command lines share.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"unicode"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
)

// Main runs the command that was typed. Its Run may ask for a context, which
// ends at the first SIGINT or SIGTERM or when Windows stops the service, and for a logger.
func Main(name, description string, commands any, vars kong.Vars) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	vars["version"] = name + " " + Version
	var host host
	parser := kong.Must(commands, kong.Name(name), kong.Description(description), vars, kong.Embed(&host),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}))
	kongplete.Complete(parser) // answers and exits, if a shell has set COMP_LINE
	command, err := parser.Parse(os.Args[1:])
	parser.FatalIfErrorf(err)
	err = host.Run(ctx, name, func(ctx context.Context, log io.Writer) error {
		command.BindTo(ctx, (*context.Context)(nil))
		return command.Run(slog.New(slog.NewTextHandler(log, nil)))
	})
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		if coder, has := errors.AsType[exitError](err); has {
			os.Exit(coder.status)
		}
		os.Exit(1)
	}
}

type exitError struct {
	error
	status int
}

// WithStatus makes an error end the program with another status than 1.
func WithStatus(status int, err error) error { return exitError{err, status} }

// Printable keeps text from a receiver or a station from steering a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
