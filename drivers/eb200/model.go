package eb200

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"

	"rfgate/drivers"
	"rfgate/drivers/profile"
	"rfgate/internal/frame"
)

//go:embed profiles/*.toml
var shipped embed.FS

const (
	panoramaScan = "pscan"
	digiScan     = "dscan"

	// These bound a profile's numbers, well above what any model needs.
	maxMemories     = 50_000
	maxCommandGapMs = 1000
	maxSilenceMs    = 600_000
)

// feature is "yes", "no", or the code in *OPT? of the option that provides it.
type feature string

const (
	builtIn feature = "yes"
	absent  feature = "no"
)

func (f feature) in(options []string) bool {
	return f == builtIn || f != absent && slices.Contains(options, string(f))
}

// model is a profile. The shipped eb200.toml explains each key.
type model struct {
	profile.Head
	Streams       []string  `toml:"streams"`
	Scan          string    `toml:"scan"`
	Memories      int       `toml:"memories"`
	AttenuatorDB  float64   `toml:"attenuator_db"`
	CommandGapMs  int       `toml:"command_gap_ms"`
	SilenceMs     int       `toml:"silence_ms"`
	PanoramaFlags []string  `toml:"panorama_flags"`
	DFSpansHz     []float64 `toml:"df_spans_hz"`

	IFPanorama    feature `toml:"if_panorama"`
	WidebandScan  feature `toml:"wideband_scan"`
	DF            feature `toml:"df"`
	Offset        feature `toml:"offset"`
	FieldStrength feature `toml:"field_strength"`
}

var scpiName = regexp.MustCompile(`^[\w:-]{1,32}$`)

func (m *model) check() error {
	switch {
	case len(m.Streams) == 0 || slices.ContainsFunc(m.Streams, func(s string) bool { return s != udp && s != tcp }):
		return errors.New(`streams must list "udp", "tcp" or both`)
	case m.Scan != panoramaScan && m.Scan != digiScan:
		return fmt.Errorf("scan must be %q or %q", panoramaScan, digiScan)
	case m.Memories < 0 || m.Memories > maxMemories:
		return fmt.Errorf("memories must be from 0 to %d", maxMemories)
	case !(m.AttenuatorDB >= 0 && m.AttenuatorDB <= maxDB):
		return fmt.Errorf("attenuator_db must be from 0 to %d", maxDB)
	case m.CommandGapMs < 0 || m.CommandGapMs > maxCommandGapMs:
		return fmt.Errorf("command_gap_ms must be from 0 to %d", maxCommandGapMs)
	case m.SilenceMs < 1 || m.SilenceMs > maxSilenceMs:
		return fmt.Errorf("silence_ms must be from 1 to %d", maxSilenceMs)
	case slices.ContainsFunc(m.PanoramaFlags, func(flag string) bool { return !scpiName.MatchString(flag) }):
		return errors.New(`panorama_flags must be names like "IFPan1"`)
	case m.DF != absent && len(m.DFSpansHz) == 0 || slices.ContainsFunc(m.DFSpansHz, func(hz float64) bool { return !isFrequency(hz) }):
		return errors.New("df_spans_hz must list the spans of the DF panorama, in Hz")
	}
	for key, f := range map[string]feature{
		"if_panorama": m.IFPanorama, "wideband_scan": m.WidebandScan, "df": m.DF, "offset": m.Offset, "field_strength": m.FieldStrength,
	} {
		if !scpiName.MatchString(string(f)) {
			return fmt.Errorf(`%s must be "yes", "no", or an option's code in *OPT?`, key)
		}
	}
	return nil
}

func (m *model) needs(f frame.Function) feature {
	switch {
	case f == frame.IFSpectrum:
		return m.IFPanorama
	case f == frame.WidebandSpectrum:
		return m.WidebandScan
	case isDF(f):
		return m.DF
	}
	return builtIn
}

// dfSpan is the narrowest span that covers a width, or 0 if none does.
func (m *model) dfSpan(widthHz float64) float64 {
	for _, span := range slices.Sorted(slices.Values(m.DFSpansHz)) {
		if span >= widthHz {
			return span
		}
	}
	return 0
}

func loadModels(dir string) (profile.Set[model], error) {
	files, _ := fs.Sub(shipped, "profiles") // the name is valid
	return profile.Load(files, dir, "eb200", (*model).check)
}

// Models returns the names that Endpoint.Model takes, with those of the profiles in a folder.
func Models(profileDir string) ([]string, error) {
	models, err := loadModels(profileDir)
	if err != nil {
		return nil, err
	}
	return models.Names(), nil
}

// Recognises reports whether a profile matches an answer to *IDN?. If the technician's
// profiles have a mistake it goes by the shipped ones, and leaves New to report that.
func Recognises(endpoint drivers.Endpoint, identity string) bool {
	models, err := loadModels(endpoint.ProfileDir)
	if err != nil {
		models, err = loadModels("")
	}
	return err == nil && models.Matching(identity) != nil
}
