package link

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"go.bug.st/serial"
)

// ErrUnplugged is returned when an open serial port fails.
var ErrUnplugged = errors.New("the serial port is gone; check its cable")

type serialPort struct {
	port serial.Port
	wait time.Duration
	// writing is the write under way, if any. The library's writes have no
	// timeout, and block while a USB device takes no data.
	writing chan written
}

type written struct {
	n   int
	err error
}

func openSerial(address Address) (*serialPort, error) {
	port, err := serial.Open(address.Device, &address.Mode)
	if err == nil {
		return &serialPort{port: port}, nil
	}
	remedy := "check that the device is plugged in, and the port's name and settings"
	if portErr, ok := errors.AsType[*serial.PortError](err); ok {
		switch portErr.Code() {
		case serial.PortBusy:
			remedy = "close the other program that has it open"
		case serial.PermissionDenied:
			remedy = "add this user to the port's group, often dialout"
		}
	}
	return nil, fmt.Errorf("open %s: %w; %s", address.Device, err, remedy)
}

func (s *serialPort) read(p []byte, wait time.Duration) (int, error) {
	if wait != s.wait {
		if err := s.port.SetReadTimeout(wait); err != nil {
			return serialResult(0, err)
		}
		s.wait = wait
	}
	return serialResult(s.port.Read(p))
}

// write must be called again with the same bytes for as long as it returns (0, nil).
func (s *serialPort) write(p []byte, wait time.Duration) (int, error) {
	if s.writing == nil {
		done, data := make(chan written, 1), bytes.Clone(p)
		s.writing = done
		go func() {
			n, err := s.port.Write(data)
			done <- written{n, err}
		}()
	}
	select {
	case result := <-s.writing:
		s.writing = nil
		return serialResult(result.n, result.err)
	case <-time.After(wait):
		return 0, nil
	}
}

func (s *serialPort) Close() error {
	if s.writing != nil {
		_ = s.port.ResetOutputBuffer() // frees the blocked write, and spares Close from draining it
	}
	return s.port.Close()
}

func serialResult(n int, err error) (int, error) {
	if err != nil {
		return 0, fmt.Errorf("%w (%w)", ErrUnplugged, err)
	}
	return n, nil
}
