package config

import (
	"fmt"
	"time"

	"rfgate/buffer"
	"rfgate/internal/units"
)

// Upload is which of a task's sweeps leave the station. Statistics always use every one.
type Upload string

// The choices. The zero value is all.
const (
	UploadAll        Upload = ""
	UploadMaxHold    Upload = "max-hold"
	UploadStatistics Upload = "statistics"
)

const (
	defaultUploadEvery = 10 * time.Second
	// leastRate, in bytes a second, still carries a station's statistics.
	leastRate = 125
)

var uploads = map[string]string{"all": "all", "maxhold": "max-hold", "statistics": "statistics", "statisticsonly": "statistics", "stats": "statistics"}

var queueSchema = schema[Config]{"[queue]", []key[Config]{
	{"max_size", `"20 GB"`, optional, func(c *Config, v value) { c.QueueMaxBytes = v.size(buffer.MinMaxBytes) }},
	{"reserve", `"1 GB"`, optional, func(c *Config, v value) { c.QueueReserveBytes = v.size(1 << 20) }},
}}

func (v value) size(least int64) int64 {
	return parsed(v, "a size", func(text string) (int64, error) {
		bytes, err := units.ParseBytes(text)
		if err == nil && bytes < least {
			err = fmt.Errorf("it is too small to work; give at least %d MiB", least>>20)
		}
		return bytes, err
	})
}

func uplinkRate(text string) (float64, error) {
	rate, err := units.ParseRate(text)
	if err == nil && rate < leastRate {
		err = fmt.Errorf("it is too slow to work; give at least %d bit/s", 8*leastRate)
	}
	return rate, err
}

func (t *taskDraft) readUpload(v value) {
	if choice := v.word(uploads); choice != "all" {
		t.Upload = Upload(choice)
	}
}

func (t *taskDraft) finishUpload(r *reader) {
	switch f := t.fields; {
	case t.Upload == UploadMaxHold && f.lacks("upload_every"):
		t.Statistics.UploadEvery = defaultUploadEvery
	case t.Upload != UploadMaxHold && f.has("upload_every") && !f.doubtful["upload"]:
		r.add(f.at("upload_every"), `upload_every is the time of each max-hold; add upload = "max-hold", or remove it`)
	}
	// Bearings have no statistics, so nothing of them would be left.
	if f := t.fields; t.Upload != UploadAll && f.has("upload") && t.shared.Function.FindsDirection() {
		r.add(f.at("upload"), "bearings are not kept in a max-hold or in statistics; remove upload, and use interval to send less")
	}
}
