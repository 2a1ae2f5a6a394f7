package importer

import (
	"bytes"
	"slices"
	"time"

	"rfgate/internal/frame"
)

// A batch is large, so that a sync is worthwhile, and small beside the center's memory.
const batchBytes, batchFrames = 2 << 20, 1 << 14

// batch gathers frames. Their levels are compressed by its sender, so that the source is read meanwhile.
type batch struct {
	frames []frame.Frame
	// contents are those of the frames that have no data yet.
	contents []frame.Content
	levels   []int16
	metas    map[*frame.Meta]bool
	bytes    int
	// data is what encode has made of the contents.
	data []byte
}

// reset keeps the memory, whose collection would otherwise cost as much as the reading.
func (b *batch) reset() {
	*b = batch{frames: b.frames[:0], contents: b.contents[:0], levels: b.levels[:0], data: b.data[:0]}
}

func (b *batch) full() bool { return b.bytes >= batchBytes || len(b.frames) >= batchFrames }

func (b *batch) addFrame(f frame.Frame) {
	if len(b.frames) == 0 {
		b.metas = map[*frame.Meta]bool{}
	}
	if (len(b.frames) == 0 || f.Meta != b.frames[len(b.frames)-1].Meta) && !b.metas[f.Meta] {
		b.metas[f.Meta] = true
		b.bytes += len(f.Meta.SummaryJSON) + len(f.Meta.SettingsJSON)
	}
	b.frames, b.bytes = append(b.frames, f), b.bytes+len(f.Data)
}

// addContent copies the content.
func (b *batch) addContent(f frame.Frame, c frame.Content) {
	if cap(b.levels) == 0 {
		b.levels = make([]int16, 0, batchBytes/2)
	}
	if len(c.Levels) > cap(b.levels)-len(b.levels) {
		c.Levels = slices.Clone(c.Levels)
	} else {
		b.levels = append(b.levels, c.Levels...)
		c.Levels = b.levels[len(b.levels)-len(c.Levels):]
	}
	c.Bearings, c.Qualities, c.Readings = slices.Clone(c.Bearings), slices.Clone(c.Qualities), slices.Clone(c.Readings)
	c.Audio, c.Raw = bytes.Clone(c.Audio), bytes.Clone(c.Raw)
	if c.Position != nil {
		c.Position = new(*c.Position)
	}
	b.contents = append(b.contents, c)
	b.bytes += 2*(len(c.Levels)+len(c.Bearings)+len(c.Qualities)) + 4*len(c.Readings) + len(c.Audio) + len(c.Raw) + len(c.Text)
	b.addFrame(f)
}

// refusal is a frame that cannot be stored. It follows another if no frame came between them.
type refusal struct {
	where, reason string
	follows       bool
}

func nameOf(f frame.Frame) string {
	return "the frame of " + f.Meta.Summary.Station + " at " + time.UnixMilli(f.UnixMilli).UTC().Format(milliLayout)
}

// name tells which of the encoded frames a center has refused.
func (b *batch) name(refusals []frame.Refusal) (named []refusal) {
	for i, r := range refusals {
		where := "a frame"
		if r.Index >= 0 && r.Index < len(b.frames) {
			where = nameOf(b.frames[r.Index])
		}
		named = append(named, refusal{where, r.Reason, i > 0 && r.Index == refusals[i-1].Index+1})
	}
	return named
}

// encode returns the batch's bytes, or nil if every frame is refused. It keeps only the good frames.
func (b *batch) encode() (_ []byte, _ []refusal) {
	var refused []refusal
	before := -2
	b.data = slices.Grow(b.data, b.bytes)
	data, contents, good := b.data, b.contents, b.frames[:0]
	for i, f := range b.frames {
		if f.Data == nil {
			start := len(data)
			grown, err := contents[0].Append(data, &f.Meta.Settings)
			if contents = contents[1:]; err != nil {
				refused, before = append(refused, refusal{nameOf(f), err.Error(), i == before+1}), i
				continue
			}
			data, f.Data = grown, grown[start:]
		}
		good = append(good, f)
	}
	if b.frames = good; len(good) == 0 {
		return nil, refused
	}
	return frame.EncodeBatch(good), refused
}
