package rmtp

import (
	"bytes"
	"fmt"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

// Every dialect greets alike, if at all, so they are told apart by the first
// packet, which is a result: by its start mark, or by where its text begins.
const (
	headerBytes2005    = 19
	headerBytesChannel = 24
	headerBytesFF      = 29
	// dialectBytes of a first packet are enough to tell. No result is shorter.
	dialectBytes = headerBytes + len("RESULT:REFUSE")
)

var startMarkFF = []byte{0xff, 0xff, 0xff, 0xff}

// mayBeOtherDialect reports whether more bytes of a first packet are needed to tell.
func mayBeOtherDialect(b []byte) bool {
	if bytes.HasPrefix(b, startMark) {
		return len(b) < min(dialectBytes, lengthAt+int(le.Uint16(b[lengthAt:])))
	}
	return bytes.HasPrefix(b, startMarkFF) && len(b) < dialectBytes
}

// otherDialect names the dialect of a server's first packet, unless it is the 2008 edition.
func otherDialect(b []byte) error {
	if len(b) < dialectBytes {
		return nil
	}
	isResult := func(headerSize int) bool { return frame.DataType(b[headerSize-1]) == frame.TypeResult }
	textAt := func(at int) bool { return hasPrefixFold(b[at:], "RESUL") || hasPrefixFold(b[at:], "INFO:") }
	switch {
	case bytes.HasPrefix(b, startMarkFF) && isResult(headerBytesFF) && le.Uint32(b[lengthAt:]) <= bufferBytes:
		return dialectError("the dialect whose frames start with FF FF FF FF")
	case !bytes.HasPrefix(b, startMark) || textAt(headerBytes):
		return nil
	case isResult(headerBytes2005) && (textAt(headerBytes2005) || !parseTime(b[timeAt+2:]).IsZero()):
		return dialectError("the 2005 edition, with 19-byte headers")
	case isResult(headerBytes) && textAt(headerBytesChannel):
		return dialectError("the dialect with channel numbers in 24-byte headers")
	}
	return nil
}

func dialectError(dialect string) error {
	return fmt.Errorf("%w: the server speaks another RMTP, %s; set it to the 2008 edition of 01.01, or reach the receiver over SCPI",
		drivers.ErrRefused, dialect)
}
