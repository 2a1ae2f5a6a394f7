package analyser

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"rfgate/drivers"
	"rfgate/drivers/scpi"
	"rfgate/internal/frame"
)

// instrument speaks to an analyser in the words of its profile.
type instrument struct {
	client  *scpi.Client
	profile *Profile
	// queries are those of the profile that this instrument answers.
	queries []string
}

// state holds the replies to the instrument's queries, in capitals.
type state map[string]string

const attenuationKey = "attenuation_db"

var units = map[string]frame.Unit{
	"DBM": frame.DBMilliwatt, "DBUV": frame.DBMicrovolt,
	"DBUVM": frame.DBMicrovoltPerMetre, "DBUV_M": frame.DBMicrovoltPerMetre, "DBUV/M": frame.DBMicrovoltPerMetre,
}

func decimal(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

// refusal makes an error of what the instrument would not do, with its own complaints.
func refusal(what string, complaints scpi.Errors, remedy string) error {
	if len(complaints) > 0 {
		what += " (it says " + complaints.Error() + ")"
	}
	return fmt.Errorf("%w: %s; %s", drivers.ErrRefused, what, remedy)
}

func (in *instrument) profileRemedy() string {
	return fmt.Sprintf("check that the profile %s suits it, or name another model", in.profile.Name)
}

// require sends a command that the instrument must take.
func (in *instrument) require(ctx context.Context, command, remedy string) error {
	complaints, err := in.client.Set(ctx, command)
	if len(complaints) > 0 && err == nil {
		return refusal("the analyser rejects "+command, complaints, remedy)
	}
	return err
}

func (in *instrument) reset(ctx context.Context, first []string) error {
	// What others left in the error queue is not about our commands.
	if err := in.client.Send(ctx, "*CLS"); err != nil {
		return err
	}
	h := &in.profile.Headers
	for _, command := range append([]string{h.Continuous + " OFF"}, in.profile.Setup...) {
		if err := in.require(ctx, command, in.profileRemedy()); err != nil {
			return err
		}
	}
	commands := slices.Concat(in.profile.Try, first)
	for _, auto := range []string{h.RBWAuto, h.SweepTimeAuto} {
		if auto != "" {
			commands = append(commands, auto+" ON")
		}
	}
	_, err := in.client.Set(ctx, commands...)
	return err
}

// setAttenuation takes the nearest step. Some instruments ignore a value while auto is on.
func (in *instrument) setAttenuation(ctx context.Context, db float64) error {
	if auto := in.profile.Headers.AttenuationAuto; auto != "" {
		if _, err := in.client.Set(ctx, auto+" OFF"); err != nil {
			return err
		}
	}
	return in.require(ctx, in.profile.Headers.Attenuation+" "+decimal(db), attenuationRemedy)
}

const attenuationRemedy = "choose an attenuation that it has, or remove it"

// setDetector takes the peak detector by default, so that a task never inherits
// another's, and a narrow carrier between two points is not missed.
func (in *instrument) setDetector(ctx context.Context, name string) error {
	if name == "" {
		var err error
		if peak := in.profile.Detectors["peak"]; peak != "" && in.profile.Headers.Detector != "" {
			_, err = in.client.Set(ctx, in.profile.Headers.Detector+" "+peak)
		}
		return err
	}
	const remedy = "choose another detector"
	settings := in.profile.DetectorSettings[name]
	for _, header := range slices.Sorted(maps.Keys(settings)) {
		if err := in.require(ctx, header+" "+settings[header], remedy); err != nil {
			return err
		}
	}
	return in.require(ctx, in.profile.Headers.Detector+" "+in.profile.Detectors[name], remedy)
}

// ensureUnit keeps the instrument's unit if frames have it too, and else asks for dBm.
func (in *instrument) ensureUnit(ctx context.Context) error {
	reply, err := in.client.Query(ctx, in.profile.Headers.Unit+"?")
	if err != nil || units[normal(reply)] != "" {
		return err
	}
	return in.require(ctx, in.profile.Headers.Unit+" DBM", unitRemedy)
}

const unitRemedy = "set its amplitude unit to dBm or dBuV"

// tune sets the range, and makes sure that both ends are within toleranceHz.
func (in *instrument) tune(ctx context.Context, startHz, stopHz, toleranceHz float64) error {
	headers := &in.profile.Headers
	commands := []string{headers.Start + " " + decimal(startHz), headers.Stop + " " + decimal(stopHz)}
	for secondTry := false; ; secondTry = true {
		complaints, err := in.client.Set(ctx, commands...)
		if err != nil {
			return err
		}
		got, err := in.ask(ctx, []string{headers.Start + "?", headers.Stop + "?"})
		if err != nil {
			return err
		}
		if got.within(headers.Start, startHz, toleranceHz) && got.within(headers.Stop, stopHz, toleranceHz) {
			return nil
		}
		if secondTry {
			return refusal(fmt.Sprintf("asked for %s to %s Hz, the analyser took %s to %s Hz", decimal(startHz), decimal(stopHz),
				decimal(got.number(headers.Start)), decimal(got.number(headers.Stop))), complaints, "keep start and stop within its range")
		}
		// Some instruments refuse a start above the old stop.
		slices.Reverse(commands)
	}
}

func (in *instrument) ask(ctx context.Context, queries []string) (state, error) {
	perLine := 1
	if in.profile.JoinedQueries {
		perLine = len(queries)
	}
	got := make(state, len(queries))
	for group := range slices.Chunk(queries, perLine) {
		line := strings.ReplaceAll(strings.Join(group, ";:"), ";::", ";:")
		reply, err := in.client.Query(ctx, line)
		if err != nil {
			return nil, err
		}
		// A query that fails drops its field, which would shift the others.
		fields := strings.Split(reply, ";")
		if len(fields) != len(group) {
			_ = in.client.Close() // the replies may be out of step
			return nil, fmt.Errorf("%w: %.200q in answer to %s; %s", scpi.ErrReply, reply, line, in.profileRemedy())
		}
		for i, query := range group {
			got[query] = normal(fields[i])
		}
	}
	return got, nil
}

func normal(reply string) string { return strings.ToUpper(strings.Trim(reply, "\"' \t")) }

// number is NaN if the reply is none.
func (s state) number(header string) float64 {
	number, err := scpi.ParseNumber(s[header+"?"])
	if err != nil {
		return math.NaN()
	}
	return number
}

func (s state) on(header string) bool { return s.gives(header+"?", "ON") || s.number(header) == 1 }

func (s state) within(header string, want, tolerance float64) bool {
	return math.Abs(s.number(header)-want) <= tolerance
}

var padding = strings.NewReplacer("+", "", " ", "")

// gives reports whether the reply to a query is the word, in its short or long form.
func (s state) gives(query, word string) bool {
	reply, word := padding.Replace(s[query]), padding.Replace(normal(word))
	rest, found := strings.CutPrefix(reply, word)
	return found && strings.Trim(rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

// settings says what a state means, apart from its frequency axis.
func (in *instrument) settings(s state) (frame.Settings, error) {
	for query, words := range in.profile.Expect {
		if s[query] != "" && !slices.ContainsFunc(words, func(word string) bool { return s.gives(query, word) }) {
			return frame.Settings{}, refusal(fmt.Sprintf("the analyser answers %s with %.40q instead of %q", query, s[query], words), nil, in.profileRemedy())
		}
	}
	headers := &in.profile.Headers
	if s.on(headers.Continuous) {
		return frame.Settings{}, refusal("the analyser does not stop sweeping", nil, in.profileRemedy())
	}
	settings := frame.Settings{Other: map[string]string{}, Unit: units[s[headers.Unit+"?"]], RBWHz: s.number(headers.RBW), Detector: in.detector(s)}
	if settings.Unit == "" {
		return settings, refusal(fmt.Sprintf("the analyser gives its levels in %.40q", s[headers.Unit+"?"]), nil, unitRemedy)
	}
	if !(settings.RBWHz > 0) {
		return settings, refusal(fmt.Sprintf("the analyser gives its rbw as %.40q", s[headers.RBW+"?"]), nil, in.profileRemedy())
	}
	if word := s[headers.Detector+"?"]; settings.Detector == "" && word != "" {
		settings.Other["detector"] = word
	}
	// An optional setting that did not take may bear on the levels, so the frame says so.
	for _, command := range in.profile.Try {
		header, want := headerOf(command), valueOf(command)
		took := s.gives(header+"?", want) || strings.HasPrefix(s[header+"?"], want+",") || want == "ON" && s.on(header) || want == "OFF" && s.number(header) == 0
		if got := s[header+"?"]; got != "" && !took {
			settings.Other[header] = got
		}
	}
	if db := s.number(headers.Attenuation); !math.IsNaN(db) {
		settings.Other[attenuationKey] = decimal(db)
	}
	return settings, nil
}

// detector gives our name for the detector in use, if we have one.
func (in *instrument) detector(s state) string {
	for _, name := range detectorNames {
		word := in.profile.Detectors[name]
		matches := word != "" && s.gives(in.profile.Headers.Detector+"?", word)
		for header, value := range in.profile.DetectorSettings[name] {
			matches = matches && s.gives(header+"?", value)
		}
		if matches {
			return name
		}
	}
	return ""
}
