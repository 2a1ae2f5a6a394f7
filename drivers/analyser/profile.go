package analyser

import (
	"embed"
	"fmt"
	"slices"
	"strings"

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
	// maxStatusBit is the last of a status register.
	maxStatusBit = 15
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

	// BareBlockIsEmpty means that a reply of #0 stands for "no trace yet".
	BareBlockIsEmpty bool `toml:"bare_block_is_empty"`
	// NoErrorQueue means that SYST:ERR? is not asked, and only read-back shows a refusal.
	NoErrorQueue bool `toml:"no_error_queue"`

	// Mode makes the instrument a spectrum analyser, and Local unlocks its front panel.
	Mode  string `toml:"mode"`
	Local string `toml:"local"`
	// Setup and then Try are sent before each task. Only those of Try may fail. Of each
	// that has a value, the header is read first, watched, and put back afterwards.
	Setup []string `toml:"setup"`
	Try   []string `toml:"try"`
	// Sweep starts one sweep, and Trace asks for it.
	Sweep  string      `toml:"sweep"`
	Trace  string      `toml:"trace"`
	Format scpi.Format `toml:"format"`
	// SweepDone, if set, is polled instead of *OPC? until its bit SweepDoneBit is set.
	SweepDone    string `toml:"sweep_done"`
	SweepDoneBit int    `toml:"sweep_done_bit"`
	// WaitSweepTime distrusts an *OPC? that comes before the sweep time is over.
	WaitSweepTime bool `toml:"wait_sweep_time"`

	// Headers set a value, and read it with "?". The first five are needed. Any other
	// is done without if it is empty, or the instrument does not answer it.
	Headers struct {
		Start           string `toml:"start"`
		Stop            string `toml:"stop"`
		RBW             string `toml:"rbw"`
		Unit            string `toml:"unit"`
		Continuous      string `toml:"continuous"`
		Points          string `toml:"points"`
		RBWAuto         string `toml:"rbw_auto"`
		Detector        string `toml:"detector"`
		DetectorAuto    string `toml:"detector_auto"`
		Attenuation     string `toml:"attenuation"`
		AttenuationAuto string `toml:"attenuation_auto"`
		SweepTime       string `toml:"sweep_time"`
		SweepTimeAuto   string `toml:"sweep_time_auto"`
	} `toml:"headers"`
	// Detectors gives the instrument's short word for each of ours, or "" if it has none, and
	// DetectorSettings the further headers and values that a detector needs.
	Detectors        map[string]string            `toml:"detectors"`
	DetectorSettings map[string]map[string]string `toml:"detector_settings"`
	// Expect holds queries, each with the replies under which a trace can be trusted.
	// One that the instrument does not answer is passed over.
	Expect map[string][]string `toml:"expect"`
}

func (p *Profile) check() error {
	for _, required := range [][2]string{
		{"sweep", p.Sweep}, {"trace", p.Trace},
		{"headers.start", p.Headers.Start}, {"headers.stop", p.Headers.Stop}, {"headers.rbw", p.Headers.RBW},
		{"headers.continuous", p.Headers.Continuous}, {"headers.unit", p.Headers.Unit},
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
		if !slices.Contains(detectorNames, name) {
			return fmt.Errorf("detectors has %s = %q; give the instrument's word for any of %v", name, word, detectorNames)
		}
	}
	if p.SweepDoneBit < 0 || p.SweepDoneBit > maxStatusBit {
		return fmt.Errorf("sweep_done_bit is %d; set it between 0 and %d", p.SweepDoneBit, maxStatusBit)
	}
	if p.Mode != "" && valueOf(p.Mode) == "" {
		return fmt.Errorf("mode is %q; give a command with its value, such as INST:SEL SA", p.Mode)
	}
	for _, command := range slices.Concat(p.Setup, p.Try, []string{p.Mode, p.Local}) {
		if strings.ContainsAny(command, ";?\r\n") {
			return fmt.Errorf("%q is not one command; list each by itself, and put queries under expect", command)
		}
	}
	for query := range p.Expect {
		if query != headerOf(query)+"?" {
			return fmt.Errorf("expect has %q; give a header and a question mark", query)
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
