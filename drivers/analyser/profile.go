package analyser

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"rfgate/drivers/scpi"
)

const (
	profileVersion = 1
	// fallbackProfile serves every instrument that no other matches.
	fallbackProfile = "generic"
	// maxSweepPoints is ten times what any analyser gives in one sweep.
	maxSweepPoints = 1_000_000
	// maxCommandGapMs is far above the few milliseconds that instruments need.
	maxCommandGapMs = 1000
)

var detectorNames = []string{"peak", "average", "rms", "sample", "quasi-peak"}

// Profile is all that sets one family of analysers apart. ParseProfile makes one.
type Profile struct {
	Version int    `toml:"version"`
	Name    string `toml:"name"`
	// Match is a regular expression for the reply to *IDN?, in any letter case.
	// Without one, the profile is used only by name.
	Match string `toml:"match"`

	SkipBlankLines bool `toml:"skip_blank_lines"`
	CommandGapMs   int  `toml:"command_gap_ms"`
	// JoinedQueries means that several queries may share a line.
	JoinedQueries bool `toml:"joined_queries"`
	// MaxPoints is the most that is asked for in one sweep. The instrument may give fewer.
	MaxPoints int `toml:"max_points"`

	// Setup and then Try are sent before each task. Only those of Try may fail.
	Setup []string `toml:"setup"`
	Try   []string `toml:"try"`
	// Sweep starts one sweep, and Trace asks for it.
	Sweep  string      `toml:"sweep"`
	Trace  string      `toml:"trace"`
	Format scpi.Format `toml:"format"`

	// Headers set a value, and read it with "?". Without Points, the instrument
	// keeps its own number. SweepTime is optional too.
	Headers struct {
		Start     string `toml:"start"`
		Stop      string `toml:"stop"`
		Points    string `toml:"points"`
		RBW       string `toml:"rbw"`
		Detector  string `toml:"detector"`
		Unit      string `toml:"unit"`
		SweepTime string `toml:"sweep_time"`
	} `toml:"headers"`
	// Detectors gives the instrument's short word for each of ours, and
	// DetectorSettings the further headers and values that a detector needs.
	Detectors        map[string]string            `toml:"detectors"`
	DetectorSettings map[string]map[string]string `toml:"detector_settings"`
	// Expect holds queries, each with the replies under which a trace can be trusted.
	Expect map[string][]string `toml:"expect"`

	match *regexp.Regexp
}

// ParseProfile reads and checks a profile. The name of its file goes into errors.
func ParseProfile(file string, data []byte) (*Profile, error) {
	p := new(Profile)
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(p)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return nil, fmt.Errorf("%s:%d: %q is not a key of a profile; correct or remove it", file, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		return nil, fmt.Errorf("%s:%d: %w", file, line, err)
	}
	if err == nil {
		err = p.check()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return p, nil
}

func (p *Profile) check() (err error) {
	if p.Version != profileVersion {
		return fmt.Errorf("its version is %d; this rfgate reads profiles with version = %d", p.Version, profileVersion)
	}
	for _, required := range [][2]string{
		{"name", p.Name}, {"sweep", p.Sweep}, {"trace", p.Trace},
		{"headers.start", p.Headers.Start}, {"headers.stop", p.Headers.Stop}, {"headers.rbw", p.Headers.RBW},
		{"headers.detector", p.Headers.Detector}, {"headers.unit", p.Headers.Unit},
	} {
		if required[1] == "" {
			return fmt.Errorf("%s is missing; add it", required[0])
		}
	}
	if p.Headers.Points != "" && (p.MaxPoints < 2 || p.MaxPoints > maxSweepPoints) {
		return fmt.Errorf("headers.points needs max_points; set it between 2 and %d", maxSweepPoints)
	}
	if p.CommandGapMs < 0 || p.CommandGapMs > maxCommandGapMs {
		return fmt.Errorf("command_gap_ms is %d; set it between 0 and %d", p.CommandGapMs, maxCommandGapMs)
	}
	for name, word := range p.Detectors {
		if !slices.Contains(detectorNames, name) || word == "" {
			return fmt.Errorf("detectors has %s = %q; give the instrument's word for any of %v", name, word, detectorNames)
		}
	}
	if p.Match != "" {
		if p.match, err = regexp.Compile("(?i)" + p.Match); err != nil {
			return fmt.Errorf("match: %w", err)
		}
	}
	return p.Format.Check()
}

//go:embed profiles/*.toml
var profileFiles embed.FS

var shippedProfiles = sync.OnceValue(func() (profiles []*Profile) {
	files, _ := fs.Glob(profileFiles, "profiles/*") // the pattern is sound
	for _, file := range files {
		data, _ := profileFiles.ReadFile(file) // it was just listed
		profile, err := ParseProfile(file, data)
		if err != nil {
			panic(err)
		}
		profiles = append(profiles, profile)
	}
	return profiles
})

// Models returns the names of the profiles that come with rfgate.
func Models() []string { return profileSet(shippedProfiles()).names() }

// profileSet is in order of precedence.
type profileSet []*Profile

func (s profileSet) names() (names []string) {
	for _, p := range s {
		names = append(names, p.Name)
	}
	return names
}

func (s profileSet) named(name string) *Profile {
	for _, p := range s {
		if strings.EqualFold(p.Name, strings.TrimSpace(name)) {
			return p
		}
	}
	return nil
}

func (s profileSet) matching(identity string) *Profile {
	for _, p := range s {
		if p.match != nil && p.match.MatchString(identity) {
			return p
		}
	}
	return s.named(fallbackProfile)
}
