// Package cef reads a kind of recording.
package cef

import (
	"errors"
	"io"

	"rfgate/drivers/source"
)

// Format reads such files.
var Format = source.Format{
	Name:       "cef",
	Recognises: func([]byte) bool { return false },
	Read:       func(io.Reader, source.File, source.Sink) error { return errors.ErrUnsupported },
}
