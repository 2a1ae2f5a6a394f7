// Package accept takes the simulators' connections.
package accept

import (
	"context"
	"net"
	"sync"
)

// Each serves every connection in its own goroutine until ctx ends, and then returns nil.
// Before any return it closes ln and the connections, and waits for serve.
func Each(ctx context.Context, ln net.Listener, serve func(context.Context, net.Conn)) error {
	defer ln.Close()
	var connections sync.WaitGroup
	defer connections.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(ctx, func() { _ = ln.Close() })()
	for {
		conn, err := ln.Accept()
		if err != nil {
			if ctx.Err() != nil {
				err = nil
			}
			return err
		}
		connections.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			serve(ctx, conn)
		})
	}
}
