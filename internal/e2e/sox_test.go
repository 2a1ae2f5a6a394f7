//go:build peers

package e2e

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/cmplx"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rfgate/drivers/eb200/eb200sim"
	"rfgate/internal/testkit"
)

func sox(t *testing.T, args ...string) []byte {
	t.Helper()
	var complaints bytes.Buffer
	cmd := exec.Command("sox", args...)
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("sox %v: %v: %s", args, err, complaints.Bytes())
	}
	return output
}

// pitchOf returns the strongest whole frequency in a second of sound.
func pitchOf(second []int16) (pitchHz int) {
	strongest := 0.0
	for hz := 50; hz < len(second)/2; hz++ {
		sum, turn := 0i, cmplx.Rect(1, 2*math.Pi*float64(hz)/float64(len(second)))
		for _, sample := range second {
			sum = sum*turn + complex(float64(sample), 0)
		}
		if size := cmplx.Abs(sum); size > strongest {
			strongest, pitchHz = size, hz
		}
	}
	return pitchHz
}

func TestPeerSoxPlaysExportedAudio(t *testing.T) {
	c := newCenter(t, "embedded")
	for protocol, want := range map[string]struct{ rateHz, pitchHz, blockBytes, blockSamples int }{
		"rmtp":  {11025, 276, 65, 320},
		"eb200": {8000, eb200sim.ToneHz, 2, 1},
	} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			sim := start(t, "rfgate", "sim", protocol, "--listen", "127.0.0.1:0", "--rate", "20")
			s := newStation(t, protocol, fmt.Sprintf(
				"[[receiver]]\nname = 'rx1'\naddress = %q\n[[task]]\nname = 'listen'\nfunction = 'FIXFQ'\nfrequency = '97.1 MHz'\naudio = true\n", sim.line()))
			s.join(c)
			s.start()
			stored := func() (samples int) {
				for _, line := range c.frames(s.id, "--type", "audio") {
					samples += len(line.Audio) / want.blockBytes * want.blockSamples
				}
				return samples
			}
			testkit.Eventually(t, "two seconds of sound have come", func() bool { return stored() > 2*want.rateHz })
			s.drain()
			path := filepath.Join(t.TempDir(), "sound.wav")
			run(t, c.framesCommand(s.id, "--output", path)...)

			for flag, value := range map[string]int{"-r": want.rateHz, "-s": stored(), "-c": 1} {
				if got := strings.TrimSpace(string(sox(t, "--info", flag, path))); got != fmt.Sprint(value) {
					t.Errorf("sox --info %s says %s, want %d", flag, got, value)
				}
			}
			played, second := sox(t, path, "-t", "s16", "-L", "-"), make([]int16, want.rateHz)
			_, err := binary.Decode(played, binary.LittleEndian, second)
			testkit.Must(t, err)
			if pitch := pitchOf(second); len(played)/2 != stored() || pitch != want.pitchHz {
				t.Errorf("sox played %d samples at a pitch of %d Hz, want %d at %d Hz", len(played)/2, pitch, stored(), want.pitchHz)
			}
		})
	}
}
