package center

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/ntpserver"
)

// tellTime serves stations that cannot use NTP, and shows a station that its credential works.
func (c *Center) tellTime(http.ResponseWriter, *http.Request) (any, error) {
	return api.TimeReply{UnixMicro: time.Now().UnixMicro()}, nil
}

// serveNTP starts answering NTP, and returns the function that stops that. Without it, stations use tellTime.
func (c *Center) serveNTP(ctx context.Context) (stop func()) {
	if c.options.NTPListen == "off" {
		return func() {}
	}
	conn, err := net.ListenPacket("udp", cmp.Or(c.options.NTPListen, c.listener.Addr().String()))
	if err != nil {
		c.log.Warn("NTP is not served; stations will take the time over HTTPS", "error", err)
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() { ntpserver.Serve(ctx, conn, time.Now) })
	return func() {
		cancel()
		serving.Wait()
	}
}
