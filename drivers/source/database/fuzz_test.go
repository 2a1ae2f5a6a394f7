package database

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"rfgate/agent/config"
	"rfgate/drivers/source"
	"rfgate/internal/frame/levels"
)

func FuzzMapping(f *testing.F) {
	f.Add([]byte("url = 'mysql://u:p@h/d'\ntable = 't'\ntime_column = 'a'\nlevels_column = 'v'\nunit = 'dBm'\nfrequencies = ['1 MHz', 2e6]"))
	f.Add([]byte("url = 'sqlite:a'\nquery = '''x'''\nkey_column = 'k'\nrmtp_column = 'v'\nfunction = 'fscan'\n[a]\nb = {c = 1}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := parseMapping("m.toml", text, source.Options{})
		if _, located := errors.AsType[config.Mistakes](err); err != nil && !located {
			t.Fatalf("%v names no line", err)
		} else if err == nil && (m.dialect == nil || m.count(fieldLevels, fieldLevel, fieldRMTP) != 1) {
			t.Fatalf("accepted %+v", m)
		}
	})
}

// Whatever is read as levels is read the same from a plain list of them.
func FuzzLevels(f *testing.F) {
	for _, seed := range []string{"{1.5,NULL}", "[0:1]={1,2}", "-1,5;2,25;", "1 2\n3", "\x01\x02\x03\x04", `["1",null]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		for name, encoding := range encodings {
			sweep, err := (&levelFormat{encoding, 0.01, -999}).decode(nil, stored)
			if err != nil {
				continue
			}
			var list []byte
			for _, level := range sweep {
				if level != levels.Missing {
					list = strconv.AppendFloat(list, float64(level)/100, 'f', 2, 64)
				}
				list = append(list, ',')
			}
			if again, err := (&levelFormat{scale: 1, missing: math.NaN()}).decode(nil, list); err != nil || !slices.Equal(again, sweep) {
				t.Fatalf("%s: %v, then %v, %v", name, sweep, again, err)
			}
		}
	})
}

// A text means the same, whichever spelling came before it.
func FuzzTime(f *testing.F) {
	for _, seed := range []string{"2024-03-01 08:00:00.5+08", "20240301080000", "2024/3/1 8:00", "2024-03-01 08:00:00 +0800 CST m=+1", "1709251200"} {
		f.Add(seed, uint8(40))
	}
	f.Fuzz(func(t *testing.T, spelt string, layout uint8) {
		c := &cell{kind: text, bytes: []byte(spelt)}
		first, instant, err := (&timeReader{}).parse(c)
		second, secondInstant, secondErr := (&timeReader{layout: int(layout) % len(timeLayouts)}).parse(c)
		if !first.Equal(second) || instant != secondInstant || (err == nil) != (secondErr == nil) {
			t.Fatalf("%v, %v, then %v, %v", first, err, second, secondErr)
		}
		if unix, _, err := (&timeReader{millisPer: 1000}).parse(c); err == nil && (unix.Before(time.Unix(0, 0)) || unix.Year() > 9999) {
			t.Fatalf("got %v", unix)
		}
	})
}
