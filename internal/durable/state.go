package durable

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
)

// ErrDamaged marks a state file that is not as it was written.
var ErrDamaged = errors.New("is damaged")

// ErrNewer marks a state file that a later release wrote.
var ErrNewer = errors.New("was written by a newer rfgate; upgrade this program")

// envelope guards a small JSON state: one changed digit would otherwise read as valid.
type envelope struct {
	Version int             `json:"version"`
	CRC     uint32          `json:"crc32"`
	State   json.RawMessage `json:"state"`
}

func (e envelope) checksum() uint32 {
	return crc32.ChecksumIEEE(append(fmt.Append(nil, e.Version), e.State...))
}

// Save replaces a private state file.
func Save(path string, version int, state any) error {
	e := envelope{Version: version}
	var err error
	if e.State, err = json.Marshal(state); err != nil {
		return err
	}
	e.CRC = e.checksum()
	text, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return WriteFile(path, append(text, '\n'), 0o600)
}

// Load reads a state file of at most the given version.
func Load(path string, version int, state any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var e envelope
	switch {
	case json.Unmarshal(text, &e) != nil || e.CRC != e.checksum():
		return fmt.Errorf("%s %w", path, ErrDamaged)
	case e.Version > version:
		return fmt.Errorf("%s %w", path, ErrNewer)
	case json.Unmarshal(e.State, state) != nil:
		return fmt.Errorf("%s %w", path, ErrDamaged)
	}
	return nil
}
