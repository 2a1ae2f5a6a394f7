// Package demo runs a center and three simulated stations in one process. Only
// the receivers are simulated: stations join, queue and upload as real ones do.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"rfgate/internal/api"
	"rfgate/internal/center"
)

const loopback = "127.0.0.1:0"

// Run runs the demo in a temporary folder until ctx ends, and tells out what arrives.
func Run(ctx context.Context, store string, out io.Writer, log *slog.Logger) error {
	dir, err := os.MkdirTemp("", "rfgate-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	centerDir := filepath.Join(dir, "center")
	server, err := center.Open(center.Options{DataDir: centerDir, Listen: loopback, Store: store, Log: log})
	if err != nil {
		return err
	}
	// The center and the receivers outlast the agents, which would otherwise report them gone.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	var servers errgroup.Group
	servers.Go(func() error { return server.Serve(serving) })
	agents, running := errgroup.WithContext(ctx)
	agents.Go(func() error {
		admin, err := center.LocalClient(centerDir)
		if err != nil {
			return err
		}
		defer admin.Close()
		all, began := stations(), time.Now()
		for _, s := range all {
			var receivers []net.Addr
			for _, t := range s.tasks {
				listener, err := net.Listen("tcp", loopback)
				if err != nil {
					return err
				}
				servers.Go(func() error { return t.simulator(s.air).Serve(serving, listener) })
				receivers = append(receivers, listener.Addr())
			}
			run, err := s.install(running, filepath.Join(dir, s.id), receivers, admin, log)
			if err != nil {
				return err
			}
			agents.Go(run)
		}
		link, err := servePages(running, agents, server, admin)
		if err != nil {
			return err
		}
		fmt.Fprintln(out, "Three simulated stations have joined a center. Making a day of history...")
		if err := (history{all, began, admin}).store(running); err != nil {
			return err
		}
		introduce(out, link, dir, all[0].id)
		return watch(running, out, admin, all)
	})
	err = agents.Wait()
	stopServing()
	if serversErr := servers.Wait(); ctx.Err() != nil {
		return serversErr
	}
	return err
}

// servePages returns a link that is logged in. It is plain HTTP, on loopback, so that no browser warns of a certificate.
func servePages(ctx context.Context, group *errgroup.Group, server *center.Center, admin *api.Client) (link string, _ error) {
	token := api.TokenInfo{Name: "demo", Role: api.RoleAdmin}
	if err := admin.Call(ctx, api.TokensPath, token, &token); err != nil {
		return "", err
	}
	listener, err := net.Listen("tcp", loopback)
	if err != nil {
		return "", err
	}
	plain := &http.Server{Handler: server.Handler(), ReadHeaderTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = plain.Close() })
	group.Go(func() error {
		if err := plain.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	return fmt.Sprintf("http://%s/#/fleet?token=%s", listener.Addr(), token.Token), nil
}
