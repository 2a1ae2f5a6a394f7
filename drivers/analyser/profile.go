package analyser

import (
	"embed"
	"fmt"
	"slices"

	"rfgate/drivers/profile"
	"rfgate/drivers/scpi"
)

const (
	// fallbackProfile serves every instrument that no other matches.
	fallbackProfile = "generic"
	// maxSweepPoints is ten times what any analyser gives in one sweep.
	maxSweepPoints = 1_000_000
	// maxCommandGapMs is far above the few milliseconds that instruments need.
	maxCommandGapMs = 1000
)

var detectorNames = []string{"peak", "average", "rms", "sample", "quasi-peak"}

// Profile is all that sets one family of analysers apart.
type Profile struct {
	profile.Head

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
}

func (p *Profile) check() error {
	for _, required := range [][2]string{
		{"sweep", p.Sweep}, {"trace", p.Trace},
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
	return p.Format.Check()
}

//go:embed profiles/*.toml
var profileFiles embed.FS

func loadProfiles(dir string) (profile.Set[Profile], error) {
	return profile.Load(profileFiles, dir, "analyser", (*Profile).check)
}

// Models returns the names of the profiles that come with rfgate, and of those in profileDir.
func Models(profileDir string) ([]string, error) {
	profiles, err := loadProfiles(profileDir)
	return profiles.Names(), err
}
