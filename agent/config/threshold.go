package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"rfgate/internal/frame"
	"rfgate/internal/stats"
)

// dBuVAtZeroDBm holds across 50 ohms.
const dBuVAtZeroDBm = 107

// Threshold is a rule as it was typed. The zero value is the default, measured one.
type Threshold struct {
	rule stats.Threshold
	// unit is that of a fixed level.
	unit frame.Unit
}

var (
	fixedForm    = regexp.MustCompile(`^([+-]?\d{1,3}(?:\.\d+)?)(dbuv/m|dbuv|dbm|db)$`)
	textbookForm = regexp.MustCompile(`^textbook(?:\+(\d{1,2}(?:\.\d+)?)(?:db)?)?$`)
	levelUnits   = map[string]frame.Unit{"dbuv": frame.DBMicrovolt, "dbuv/m": frame.DBMicrovoltPerMetre, "dbm": frame.DBMilliwatt, "db": frame.DBUncalibrated}
)

// ParseThreshold reads "measured", "textbook", "textbook + 10 dB", or a level such as "20 dBuV".
func ParseThreshold(text string) (t Threshold, err error) {
	text = strings.NewReplacer(" ", "", ",", ".", "µ", "u", "μ", "u", "−", "-").Replace(strings.ToLower(text))
	if match := fixedForm.FindStringSubmatch(text); match != nil {
		t.rule.Rule, t.unit = stats.Fixed, levelUnits[match[2]]
		t.rule.LevelDB, _ = strconv.ParseFloat(match[1], 64)
	} else if match := textbookForm.FindStringSubmatch(text); match != nil {
		t.rule.Rule = stats.Textbook
		if t.rule.MarginDB, err = strconv.ParseFloat(match[1], 64); err == nil && t.rule.MarginDB == 0 {
			return t, errors.New(`the margin is 0; write "textbook" for 5 dB, or a margin above 0`)
		}
	} else if text != "measured" && text != "auto" {
		return t, errors.New(`it is not a threshold; write "measured", "textbook", "textbook + 10 dB", or a level with its unit, such as "20 dBuV" or "-90 dBm"`)
	}
	return t, stats.Options{Threshold: t.rule}.Check()
}

// For returns the rule for levels in a unit. A fixed level converts only between dBm and dBµV.
func (t Threshold) For(unit frame.Unit) (stats.Threshold, error) {
	switch rule := t.rule; {
	case t.unit == "" || t.unit == unit:
		return rule, nil
	case t.unit == frame.DBMilliwatt && unit == frame.DBMicrovolt:
		rule.LevelDB += dBuVAtZeroDBm
		return rule, nil
	case t.unit == frame.DBMicrovolt && unit == frame.DBMilliwatt:
		rule.LevelDB -= dBuVAtZeroDBm
		return rule, nil
	}
	return stats.Threshold{}, fmt.Errorf("the threshold is in %s and the levels are in %s; give it in that unit", t.unit, unit)
}

func (t *taskDraft) finishStatistics(r *reader, bands []Band, watched []stats.Channel) {
	t.Statistics.Watched = watched
	if !t.fields.has("plan") {
		return
	}
	var err error
	if t.Statistics.Plan, err = PlanOf(bands, t.planNames...); err != nil {
		r.add(t.fields.at("plan"), "%v", err)
	}
}

type storedThreshold struct {
	Rule stats.Threshold
	Unit frame.Unit
}

// MarshalBinary lets a checkpoint of the statistics hold the threshold.
func (t Threshold) MarshalBinary() ([]byte, error) {
	return json.Marshal(storedThreshold{t.rule, t.unit})
}

// UnmarshalBinary reads what MarshalBinary wrote.
func (t *Threshold) UnmarshalBinary(data []byte) error {
	var stored storedThreshold
	err := json.Unmarshal(data, &stored)
	t.rule, t.unit = stored.Rule, stored.Unit
	return err
}
