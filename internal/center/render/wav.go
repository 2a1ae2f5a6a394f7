package render

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"

	"rfgate/internal/frame"
)

const (
	// maxWAVBytes leaves the header room within the 32 bits of a RIFF size.
	maxWAVBytes = math.MaxUint32 - 100
	// maxAudioChannels and maxAudioRateHz are above any receiver's, and keep the header's numbers in range.
	maxAudioChannels, maxAudioRateHz = 16, 10_000_000

	tagPCM, tagGSM                 = 1, 0x31
	gsmBlockBytes, gsmBlockSamples = 65, 320
)

// waveFormat is the "fmt " chunk, as far as all codecs share it.
type waveFormat struct {
	Tag, Channels             uint16
	RateHz, BytesPerSecond    uint32
	BlockBytes, BitsPerSample uint16
}

func waveFormatOf(a *frame.AudioFormat) (w waveFormat, known bool) {
	if a == nil || a.Channels < 1 || a.Channels > maxAudioChannels || a.SampleRateHz < 1 || a.SampleRateHz > maxAudioRateHz {
		return w, false
	}
	w = waveFormat{Tag: tagPCM, Channels: uint16(a.Channels), RateHz: uint32(a.SampleRateHz)}
	if a.Codec == "gsm-ms" {
		w.Tag, w.BlockBytes, w.BytesPerSecond = tagGSM, gsmBlockBytes, w.RateHz*gsmBlockBytes/gsmBlockSamples
		return w, a.Channels == 1
	}
	w.BitsPerSample, known = map[string]uint16{"s16le": 16, "s8": 8}[a.Codec]
	w.BlockBytes = w.Channels * w.BitsPerSample / 8
	w.BytesPerSecond = w.RateHz * uint32(w.BlockBytes)
	return w, known
}

func (w waveFormat) header(dataBytes uint32) []byte {
	le := binary.LittleEndian
	chunk := func(dst []byte, name string, body []byte) []byte {
		return append(le.AppendUint32(append(dst, name...), uint32(len(body))), body...)
	}
	format, _ := binary.Append(nil, le, w) // its size is fixed
	header := []byte("RIFF\x00\x00\x00\x00WAVE")
	if w.Tag == tagGSM {
		header = chunk(header, "fmt ", le.AppendUint16(le.AppendUint16(format, 2), gsmBlockSamples))
		header = chunk(header, "fact", le.AppendUint32(nil, dataBytes/gsmBlockBytes*gsmBlockSamples))
	} else {
		header = chunk(header, "fmt ", format)
	}
	header = le.AppendUint32(append(header, "data"...), dataBytes)
	le.PutUint32(header[4:], uint32(len(header)-8)+dataBytes+dataBytes%2)
	return header
}

// sound checks that audio fits one file.
type sound struct {
	Export
	format waveFormat
	bytes  int64
	last   frame.Frame
}

func (s *sound) each(visit func(audio []byte) error) error {
	return s.eachOfOneStream("frames of audio", func(c *frame.Content) bool { return len(c.Audio) > 0 }, func(f frame.Frame, c *frame.Content) error {
		format, known := waveFormatOf(f.Meta.Settings.Audio)
		total := s.bytes + int64(len(c.Audio))
		switch {
		case !known || len(c.Audio)%int(format.BlockBytes) != 0:
			return refuse("the audio of %s is not in a form that WAV holds; --format json has its bytes", s.timeOf(f).Format(shownLayout))
		case s.format != (waveFormat{}) && s.format != format:
			return s.splitAt(f, "a WAV file has one audio format, and it changes")
		case total > maxWAVBytes || format.Tag == tagGSM && total/gsmBlockBytes*gsmBlockSamples > maxWAVBytes:
			return s.splitAt(f, "a WAV file is full")
		}
		s.format, s.bytes, s.last = format, total, f
		return visit(c.Audio)
	})
}

// writeWAV reads the frames twice, so that the header's sizes are right even in a pipe.
func writeWAV(w io.Writer, e Export) error {
	all := sound{Export: e}
	if err := all.each(func([]byte) error { return nil }); err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, flushBytes)
	_, _ = out.Write(all.format.header(uint32(all.bytes))) // Flush repeats the error
	written := sound{Export: e.until(all.last), format: all.format}
	err := written.each(func(audio []byte) (err error) {
		if all.format.BitsPerSample != 8 {
			_, err = out.Write(audio)
			return err
		}
		for _, sample := range audio {
			err = out.WriteByte(sample ^ 0x80) // WAV's 8 bits are unsigned
		}
		return err
	})
	if err != nil {
		return err
	} else if written.bytes != all.bytes {
		return errChanged
	}
	_, _ = out.Write(make([]byte, all.bytes%2))
	return out.Flush()
}
