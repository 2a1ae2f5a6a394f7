package eb200

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"

	"rfgate/internal/durable"
)

const (
	journalVersion = 1
	// maxFingerprints is above the tasks and segments that share one receiver.
	maxFingerprints = 1024
)

// journal is what must be put back on one receiver. It is saved before each change that it covers.
type journal struct {
	path string

	Slots    []slot `json:"slots,omitempty"`
	Memories []loan `json:"memories,omitempty"`
	// Found are the settings before the first task. Ours are fingerprints of those
	// made since, so that tasks taking turns write nothing.
	Found state    `json:"found,omitempty"`
	Ours  []string `json:"ours,omitempty"`
}

// openJournal names the file for maker, model and serial number, so that a
// replacement never gets the memories of the receiver before it.
func openJournal(dir, identity string, log *slog.Logger) (*journal, error) {
	if dir == "" {
		return &journal{}, nil
	}
	parts := strings.Split(identity, ",")
	name := fmt.Sprintf("eb200-%08x.json", crc32.ChecksumIEEE([]byte(strings.Join(parts[:min(3, len(parts))], ","))))
	j := &journal{path: filepath.Join(dir, name)}
	err := durable.Load(j.path, journalVersion, j)
	switch {
	case errors.Is(err, durable.ErrDamaged):
		log.Warn("cannot put back what an earlier run changed; check the receiver's memories and stream slots", "error", err)
		return &journal{path: j.path}, durable.Rename(j.path, j.path+".damaged")
	case errors.Is(err, fs.ErrNotExist):
		return j, nil
	}
	return j, err
}

func (j *journal) save() error {
	if j.path == "" {
		return nil
	}
	err := durable.MkdirAll(filepath.Dir(j.path))
	if err == nil {
		err = durable.Save(j.path, journalVersion, j)
	}
	if err != nil {
		return fmt.Errorf("cannot note what must be put back on the receiver: %w", err)
	}
	return nil
}

// noteOurs records that these settings are of our making.
func (j *journal) noteOurs(s state) error {
	fingerprint := s.fingerprint()
	if slices.Contains(j.Ours, fingerprint) {
		return nil
	}
	j.Ours = append(j.Ours[max(0, len(j.Ours)+1-maxFingerprints):], fingerprint)
	return j.save()
}

func (j *journal) forgetSettings() error {
	if j.Found == nil {
		return nil
	}
	j.Found, j.Ours = nil, nil
	return j.save()
}
