package rmtpsim

import (
	"slices"
	"time"
)

const (
	// A block is 65 bytes for 320 samples at 11,025 Hz.
	blockBytes = 65
	blockTime  = 320 * time.Second / 11025
	// blocksPerFrame keeps a frame within the 2K that the protocol allows.
	blocksPerFrame = 30
	// maxAudioLag bounds the audio that makes up for a pause.
	maxAudioLag = 10 * time.Second
)

// buzz is a block of GSM 6.10 in Microsoft's packing, lowest bit first: a square wave of 276 Hz.
var buzz = func() (block [blockBytes]byte) {
	at := 0
	put := func(value, bits int) {
		for bit := range bits {
			block[at/8] |= byte(value>>bit&1) << (at % 8)
			at++
		}
	}
	for range 2 {
		for _, flatFilter := range [][2]int{{32, 6}, {32, 6}, {20, 5}, {11, 5}, {8, 4}, {5, 4}, {3, 3}, {2, 3}} {
			put(flatFilter[0], flatFilter[1])
		}
		for range 4 {
			put(40, 7) // lag
			put(0, 4)  // gain and grid
			put(16, 6) // amplitude
			for pulse := range 13 {
				put(7*(pulse/7), 3)
			}
		}
	}
	return block
}()

// audioDue returns how many blocks bring the audio up to a time.
func (r *run) audioDue(at time.Time) int {
	if !r.audio {
		return 0
	}
	if at.Sub(r.audioUntil) > maxAudioLag {
		r.audioUntil = at.Add(-blockTime)
	}
	blocks := max(0, at.Sub(r.audioUntil)/blockTime)
	r.audioUntil = r.audioUntil.Add(blocks * blockTime)
	return int(blocks)
}

func (t *task) appendAudio(dst []byte, at time.Time, blocks int) []byte {
	for ; blocks > 0 && float64(t.centre())/100 >= t.squelch; blocks -= blocksPerFrame {
		sound := slices.Repeat(buzz[:], min(blocks, blocksPerFrame))
		if t.function == channelFunction {
			dst = appendFrame(dst, at, typeChannelAudio, append([]byte{t.id}, sound...))
		} else {
			dst = appendFrame(dst, at, typeAudio, sound)
		}
	}
	return dst
}
