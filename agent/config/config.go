// Package config reads station.toml.
//
// A file becomes a tree whose nodes know their file and line (tree.go, syntax.go).
// The tree is then read against one list of keys per table (station.go,
// receiver.go, task.go), so a new key is a new entry in its list.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"rfgate/agent/schedule"
	"rfgate/drivers"
	"rfgate/internal/frame"
	"rfgate/internal/stats"
)

// MaxFileBytes leaves room for thousands of tasks.
const MaxFileBytes = 1 << 20

// Config is a station's checked configuration, with defaults filled in.
type Config struct {
	Path                  string
	Station, Name, Center string
	// Position is nil unless the file gives one.
	Position *frame.Position
	// DataDir is absolute.
	DataDir string
	// Listen is a loopback HOST:PORT.
	Listen string
	// UplinkURL is empty, or an hbase:// URL.
	UplinkURL string
	// UplinkRate caps the upload, in bytes a second. Like the queue's sizes, it is 0 unless given.
	UplinkRate                       float64
	QueueMaxBytes, QueueReserveBytes int64
	// ClockServers are each HOST:PORT.
	ClockServers   []string
	SetSystemClock bool
	Receivers      []Receiver
	// Tasks leaves out those with enabled = false, whose names are in Disabled.
	Tasks    []Task
	Disabled []string

	// Text is the station's own file, passwords and all.
	Text    []byte
	Sources []Source
	// Notes name what a push says to no effect.
	Notes []string
}

// Receiver is one instrument.
type Receiver struct {
	Name string
	// Endpoint leaves its Log, Trace, Skipped and StateDir to the caller.
	Endpoint drivers.Endpoint
	Antenna  string
}

// Task is a measurement to repeat on the receiver that it names.
type Task struct {
	Name, Receiver, Service string
	Tags                    map[string]string
	// Parts is one drivers.Task, or one per segment in order of frequency, each complete.
	Parts    []drivers.Task
	Schedule schedule.Schedule
	Upload   Upload
	// Statistics leave their threshold to Threshold, which depends on the frames' unit.
	Statistics stats.Options
	Threshold  Threshold
}

// Checks are the questions that only other packages can answer. A nil one is skipped.
type Checks struct {
	// Driver is called for each receiver, and its Check for each part of each task.
	Driver    drivers.Driver
	UplinkURL func(string) error
}

// Load reads and checks the file at path.
func Load(path string, checks Checks) (*Config, error) {
	text, err := Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text, checks)
}

// Read returns the file at path, or enough of it to tell that it is too long.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; create it, or name another file with --config", err)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; use sudo or an administrator's prompt, or let this user read it", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	if err != nil {
		return nil, fmt.Errorf("%w; give --config the path of station.toml itself", err)
	}
	return text, nil
}

// Parse checks text as the content of the file at path. Its error is a Mistakes.
func Parse(path string, text []byte, checks Checks) (*Config, error) {
	r := &reader{checks: checks, misplaced: map[string]bool{}}
	var config *Config
	if root := parseTree(path, text, &r.report); root != nil {
		config = r.station(root)
		config.Text = text
	}
	if err := r.err(); err != nil {
		return nil, err
	}
	return config, nil
}

// ProfileDir is where the technician's instrument profiles are, given the configuration's path.
func ProfileDir(path string) string { return filepath.Join(filepath.Dir(path), "profiles") }

// DefaultYield is how long an operator must leave an instrument alone, unless the receiver says otherwise.
const DefaultYield = 10 * time.Minute

// DefaultPath is where station.toml is unless --config says otherwise.
func DefaultPath() string { return platformPath("/etc/rfgate/station.toml", "station.toml") }

// DefaultDataDir is the data folder unless data_dir says otherwise.
func DefaultDataDir() string { return platformPath("/var/lib/rfgate", "data") }

func platformPath(unix, windowsName string) string {
	if runtime.GOOS != "windows" {
		return unix
	}
	return filepath.Join(cmp.Or(os.Getenv("ProgramData"), `C:\ProgramData`), "rfgate", windowsName)
}
