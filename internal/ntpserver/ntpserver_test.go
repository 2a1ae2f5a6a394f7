package ntpserver_test

import (
	"encoding/hex"
	"strings"
	"testing"
	"time"

	"rfgate/internal/ntpserver"
)

var request, _ = hex.DecodeString("230006" + strings.Repeat("00", 37) + "0102030405060708")

func TestLiteralReply(t *testing.T) {
	received := time.Date(2036, 2, 7, 6, 28, 17, 5e8, time.UTC) // a second and a half into NTP's second era
	got := ntpserver.Reply(request, received, func() time.Time { return received.Add(250 * time.Millisecond) })
	const want = "240a06ec" + "0000000000000000" + "7f7f0101" + "0000000080000000" + "0102030405060708" + "0000000180000000" + "00000001c0000000"
	if hex.EncodeToString(got) != want {
		t.Errorf("%x", got)
	}
}

func FuzzReply(f *testing.F) {
	f.Add(request)
	f.Add(request[:47])
	f.Add(ntpserver.Reply(request, time.Now(), time.Now))
	f.Fuzz(func(t *testing.T, packet []byte) {
		reply := ntpserver.Reply(packet, time.Now(), time.Now)
		if len(reply) > len(packet) || ntpserver.Reply(reply, time.Now(), time.Now) != nil {
			t.Errorf("%x amplifies, or would make two servers answer each other", reply)
		}
	})
}
