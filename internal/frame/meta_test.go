package frame_test

import (
	"encoding/json"
	"strings"
	"testing"

	"rfgate/internal/frame"
)

func TestSummaryNamesExactlyOneStation(t *testing.T) {
	for _, summary := range []string{
		`{"station":"other","station":"s1"}`,
		`{"st\u0061tion":"other","station":"s1"}`,
		`{"station":"other","Station":"s1"}`,
		`{"STATION":"other","station":"s1"}`,
		`{"station":"other","ſtation":"s1"}`,
		`{"station":"s1","station":null}`,
		`{"Station":"s1"}`, `{"station":""}`, `{"station":"a\u0000b"}`, `{}`, `null`, `["station","s1"]`,
	} {
		if meta, err := frame.ParseMeta([]byte(summary), []byte(`{}`)); err == nil {
			t.Errorf("%s was taken as %q", summary, meta.Summary.Station)
		}
	}
}

func TestUnknownFieldsSurvive(t *testing.T) {
	const summary = `{"task":"station","tags":{"station":"roof"},"station":"s1","later":[{"station":1}]}`
	meta, err := frame.ParseMeta([]byte(summary), []byte(`{"later":1}`))
	if err != nil || meta.Summary.Station != "s1" || string(meta.SummaryJSON) != summary {
		t.Errorf("got %+v, %v", meta, err)
	}
}

func TestBadSettingsAreErrors(t *testing.T) {
	for name, settings := range map[string]string{
		"no unit":         `{"points":3}`,
		"negative points": `{"unit":"dB","points":-1}`,
		"too many points": `{"unit":"dB","points":4000001}`,
		"short list":      `{"unit":"dB","points":3,"frequencies_hz":[1,2]}`,
		"empty segment":   `{"unit":"dB","points":3,"segments":[{"points":3},{"points":0}]}`,
		"too long":        `{"detector":"` + strings.Repeat("x", frame.MaxMetaBytes) + `"}`,
	} {
		if _, err := frame.ParseMeta([]byte(`{"station":"s1"}`), []byte(settings)); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func FuzzParseMeta(f *testing.F) {
	f.Add([]byte(`{"station":"s1","function":"FSCAN","tags":{"a":"b"}}`), []byte(`{"unit":"dB","points":2,"segments":[{"points":2}]}`))
	f.Fuzz(func(t *testing.T, summary, settings []byte) {
		meta, err := frame.ParseMeta(summary, settings)
		if err != nil {
			return
		}
		var exact map[string]json.RawMessage
		var station string
		if json.Unmarshal(summary, &exact) != nil || json.Unmarshal(exact["station"], &station) != nil || station != meta.Summary.Station {
			t.Errorf("%s was taken as station %q", summary, meta.Summary.Station)
		}
	})
}
