package units_test

import (
	"strings"
	"testing"

	"rfgate/internal/units"
)

func TestParseHz(t *testing.T) {
	for want, spellings := range map[float64][]string{
		88_000_000: {
			"88 MHz", "88mhz", "88M", " 88  m ", "88000000", "88e6", "8.8E+7 Hz", "88_000_000", "88,000,000",
			"88 000 000 Hz", "88.000.000", "88'000 kHz", "88\u00a0MHz", "８８ＭＨｚ", "+88.000 MHz",
		},
		88_100_000:    {"88.1 MHz", "0.0881 GHz"},
		88_500_000:    {"88,5 MHz", "88,50MHz"},
		1_234_500_000: {"1,234.5 MHz", "1.234,5 MHz", "1234,500 MHz", "1 234,5 MHz"},
		2_400_000_000: {"2.4 GHz"},
		125_000:       {"0,125 MHz", ".125M"},
		8333:          {"8.333kHz"},
		1005:          {"1.005 kHz"},
		0:             {"0", "0 Hz"},
	} {
		for _, text := range spellings {
			if got, err := units.ParseHz(text); got != want || err != nil {
				t.Errorf("ParseHz(%q) = %v, %v; want %v", text, got, err, want)
			}
		}
	}
}

func TestParseHzRefuses(t *testing.T) {
	for remedy, texts := range map[string][]string{
		"write 1.234 or 1234": {"1,234 MHz", "1,234"},
		"check the unit":      {"88000000 MHz", "1e999"},
		`such as "88.1 MHz"`: {
			"", "MHz", ".", "-88 MHz", "88 MHzz", "88 dB", "nan", "inf", "0x10", "88 10", "88-108 MHz", "1.2.3",
			strings.Repeat("0", 200),
		},
	} {
		for _, text := range texts {
			if got, err := units.ParseHz(text); err == nil || !strings.Contains(err.Error(), remedy) {
				t.Errorf("ParseHz(%q) = %v, %v; want an error with %q", text, got, err, remedy)
			}
		}
	}
}

func TestFormatHz(t *testing.T) {
	for hz, want := range map[float64]string{
		0: "0 Hz", 0.5: "0.5 Hz", 999: "999 Hz", 1000: "1 kHz", 8333: "8.333 kHz", 88e6: "88 MHz", 100e6: "100 MHz",
		88_100_000.5: "88.1000005 MHz", 2.4e9: "2.4 GHz", 3e12: "3000 GHz", -25e3: "-25 kHz",
	} {
		if got := units.FormatHz(hz); got != want {
			t.Errorf("FormatHz(%v) = %q, want %q", hz, got, want)
		}
	}
}

func FuzzParseHz(f *testing.F) {
	for _, seed := range []string{"88.1 MHz", "88,5m", "1,234", "8e6", "1 234,5 kHz"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		hz, err := units.ParseHz(text)
		if err != nil || hz > 0 && hz < 1e-9 {
			return
		}
		if again, err := units.ParseHz(units.FormatHz(hz)); again != hz || err != nil || hz < 0 {
			t.Fatalf("%q is %v, shown as %q, which is %v, %v", text, hz, units.FormatHz(hz), again, err)
		}
	})
}
