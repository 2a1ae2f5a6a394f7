package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"

	"rfgate/internal/api"
)

type tokenCommand struct {
	Add    tokenAddCommand    `cmd:"" help:"Print a new token for a person or a program."`
	List   tokenListCommand   `cmd:"" help:"List the named tokens."`
	Revoke tokenRevokeCommand `cmd:"" help:"End a token at once."`
}

type tokenAddCommand struct {
	Name  string `arg:"" help:"Whose it is. Histories and logs show this name."`
	Role  string `default:"read" enum:"read,admin" help:"read or admin."`
	Group string `placeholder:"LABEL" help:"Limit it to the stations with this label."`
	centerFlags
}

func (c tokenAddCommand) Run(ctx context.Context) error {
	return c.call(func(client *api.Client) error {
		info := api.TokenInfo{Name: c.Name, Role: c.Role, Group: c.Group}
		if err := client.Call(ctx, api.TokensPath, info, &info); err != nil {
			return err
		}
		// Not a refusal, since a group's token may be made before its first station.
		if info.Group != "" && isUnusedLabel(ctx, client, info.Group) {
			fmt.Fprintf(os.Stderr, "Warning: no station has the label %q, so this token sees nothing yet; \"rfcenter station list\" shows the labels.\n", info.Group)
		}
		fmt.Fprintln(os.Stderr, "The center keeps only a hash of this token, so it is not shown again.")
		fmt.Println(info.Token)
		return nil
	})
}

func isUnusedLabel(ctx context.Context, client *api.Client, label string) bool {
	_, err := client.Stream(ctx, api.FleetPath, url.Values{"group": {label}}, io.Discard)
	refusal, is := errors.AsType[*api.Error](err)
	return is && refusal.Status == http.StatusNotFound
}

type tokenListCommand struct{ answerFlags }

func (c tokenListCommand) Run(ctx context.Context) error { return c.ask(ctx, api.TokensPath, "") }

type tokenRevokeCommand struct {
	Name string `arg:""`
	centerFlags
}

func (c tokenRevokeCommand) Run(ctx context.Context) error {
	return c.call(func(client *api.Client) error {
		return client.Call(ctx, api.RevokeTokenPath, api.TokenInfo{Name: c.Name}, &struct{}{})
	})
}
