//go:build !windows

package main

// serviceCommands are for Windows; elsewhere the packages bring a systemd unit.
type serviceCommands struct{} //nolint:unused // only the parser looks at it
