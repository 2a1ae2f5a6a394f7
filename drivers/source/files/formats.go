// Package files is the source for recordings in files, folders and standard input.
package files

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"

	"rfgate/drivers/rmtp"
	"rfgate/drivers/source"
	"rfgate/drivers/source/cef"
	"rfgate/drivers/source/power"
)

// Formats are tried in this order. A new kind of file is added here.
var Formats = []source.Format{rmtp.Recording, cef.Format, power.Format}

// Recognise finds the format of a file from its start.
func Recognise(head []byte) (source.Format, bool) {
	for _, format := range Formats {
		if format.Recognises(head) {
			return format, true
		}
	}
	return source.Format{}, false
}

var gzipMagic = []byte{0x1f, 0x8b}

// content returns a file's bytes, unzipped, and their start.
func content(file io.Reader) (_ io.Reader, head []byte, err error) {
	in := bufio.NewReaderSize(file, source.HeadBytes)
	if magic, _ := in.Peek(len(gzipMagic)); bytes.Equal(magic, gzipMagic) {
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return nil, nil, err
		}
		in = bufio.NewReaderSize(unzipped, source.HeadBytes)
	}
	// A reader that has failed fails again, once what came before has been used.
	if head, err = in.Peek(source.HeadBytes); len(head) > 0 || errors.Is(err, io.EOF) {
		err = nil
	}
	return in, head, err
}
