package eb200

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rfgate/internal/durable"
)

const (
	journalVersion = 1
	// maxValues of one setting is above the tasks and segments that share one receiver.
	maxValues = 1024
)

// journal is what must be put back on one receiver. It is saved before each change that it covers.
type journal struct {
	path       string
	log        *slog.Logger
	diskFailed bool

	Slots    []slot `json:"slots,omitempty"`
	Memories []loan `json:"memories,omitempty"`
	// Found are the settings before the first task. Ours are the values that each has been given
	// since, so that tasks taking turns write nothing, and a crash between two leaves nothing strange.
	Found state               `json:"found,omitempty"`
	Ours  map[string][]string `json:"our_values,omitempty"`
	// Yielding means that an operator has the receiver.
	Yielding bool `json:"yielding,omitempty"`
}

// openJournal names the file for maker, model and serial number, so that a
// replacement never gets the memories of the receiver before it.
func openJournal(dir, identity string, log *slog.Logger) (*journal, error) {
	if dir == "" {
		return &journal{}, nil
	}
	parts := strings.Split(identity, ",")
	name := fmt.Sprintf("eb200-%08x.json", crc32.ChecksumIEEE([]byte(strings.Join(parts[:min(3, len(parts))], ","))))
	j := &journal{path: filepath.Join(dir, name), log: log}
	err := durable.Load(j.path, journalVersion, j)
	switch {
	case errors.Is(err, durable.ErrDamaged):
		log.Warn("cannot put back what an earlier run changed; check the receiver's memories and stream slots", "error", err)
		return &journal{path: j.path, log: log}, durable.Rename(j.path, j.path+".damaged")
	case errors.Is(err, fs.ErrNotExist):
		return j, nil
	}
	return j, err
}

// Owed reports whether a record in the folder says that a receiver must get something back.
func Owed(stateDir string) bool {
	files, _ := os.ReadDir(stateDir) // no folder, no record
	return slices.ContainsFunc(files, func(file fs.DirEntry) bool {
		var j journal
		named, _ := filepath.Match("eb200-*.json", file.Name())
		return named && durable.Load(filepath.Join(stateDir, file.Name()), journalVersion, &j) == nil && j.owes()
	})
}

func (j *journal) owes() bool { return j.Found != nil || len(j.Memories) > 0 || len(j.Slots) > 0 }

// note is save for settings and slots, which are not worth stopping the measuring for, as on a full disk.
func (j *journal) note() {
	err := j.save()
	if err != nil && !j.diskFailed {
		j.log.Warn("a crash would leave the receiver's settings and stream slot behind", "error", err)
	}
	j.diskFailed = err != nil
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
func (j *journal) noteOurs(s state) {
	if j.explains(s) {
		return
	}
	if j.Ours == nil {
		j.Ours = map[string][]string{}
	}
	for header, value := range s.steady() {
		if values := j.Ours[header]; !j.has(header, value) {
			j.Ours[header] = append(values[max(0, len(values)+1-maxValues):], value)
		}
	}
	j.note()
}

// explains reports whether each setting is as it was found, or as we have made it.
func (j *journal) explains(s state) bool {
	for header, value := range s.steady() {
		if !j.has(header, value) {
			return false
		}
	}
	return true
}

func (j *journal) has(header, value string) bool {
	return j.Found.is(header, value) || slices.Contains(j.Ours[header], value)
}

// noteOperator records that the settings are an operator's, and none is owed.
func (j *journal) noteOperator() {
	j.Found, j.Ours, j.Yielding = nil, nil, true
	j.note()
}

func (j *journal) forgetSettings() {
	if j.Found == nil {
		return
	}
	j.Found, j.Ours = nil, nil
	j.note()
}
