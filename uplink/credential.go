package uplink

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/durable"
)

const (
	credentialVersion = 1
	// joinTimeout is for each of the center's addresses.
	joinTimeout = 30 * time.Second
)

// The credential is kept twice, since replacing it takes a visit to the site.
var credentialNames = []string{"credential.json", "credential-copy.json"}

// pendingName holds a credential that the center may have taken without our hearing of it.
const pendingName = "credential-pending.json"

// ErrNotJoined means that the station has no credential.
var ErrNotJoined = errors.New("this station has not joined a center; ask its admin for a code and run: rfgate join CODE")

// Credential lets one station write to one center.
type Credential struct {
	Station string `json:"station"`
	// Addresses are the center's HOST:PORTs, the one that was seen to work first.
	Addresses []string `json:"addresses"`
	Token     string   `json:"token"`
}

// LoadCredential reads the credential in a data folder.
func LoadCredential(dataDir string) (c Credential, err error) {
	failure := ErrNotJoined
	for _, name := range credentialNames {
		if err = durable.Load(filepath.Join(dataDir, name), credentialVersion, &c); err == nil {
			return c, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			failure = fmt.Errorf("read the credential: %w", err)
		}
	}
	return c, failure
}

// Clients returns a client for each of the center's addresses.
func (c Credential) Clients() (clients []*api.Client, err error) {
	token, err := api.ParseToken(c.Token)
	if err != nil || len(c.Addresses) == 0 {
		return nil, errors.New("the credential is not valid; join again")
	}
	for _, address := range c.Addresses {
		clients = append(clients, api.NewClient("https://"+address, token))
	}
	return clients, nil
}

// maxAddresses bounds how long it takes to try them all.
const maxAddresses = 8

func (c Credential) preferring(address string) Credential {
	others := slices.DeleteFunc(slices.Clone(c.Addresses), func(other string) bool { return other == address })
	c.Addresses = append([]string{address}, others[:min(len(others), maxAddresses-1)]...)
	return c
}

// Move makes a joined station use another address, once its center has proved to be there.
func Move(ctx context.Context, dataDir, typedAddress string) (Credential, error) {
	credential, err := LoadCredential(dataDir)
	if err = errors.Join(err, durable.CheckOwner(dataDir)); err != nil {
		return credential, err
	}
	_, port, _ := net.SplitHostPort(credential.Addresses[0])
	address, err := api.HostPort(typedAddress, port)
	if err != nil {
		return credential, err
	}
	credential = credential.preferring(address)
	clients, err := credential.Clients()
	if err == nil {
		err = callOnce(ctx, clients[0], api.TimePath, nil)
	}
	if err != nil {
		return credential, fmt.Errorf("%w; nothing was changed", err)
	}
	return credential, credential.Save(dataDir)
}

type pendingJoin struct {
	CodeSHA256 [sha256.Size]byte `json:"code_sha256"`
	Token      string            `json:"token"`
}

// Join spends a join code, and keeps the credential in the data folder. A running agent picks it up.
func Join(ctx context.Context, code api.JoinCode, station, dataDir string) (Credential, error) {
	if code.Station != station {
		return Credential{}, fmt.Errorf("this code is for station %q, but the configuration says %q; get a code for that id, or correct it (frames already measured under it are then set aside)", code.Station, station)
	}
	token, err := pendingToken(code, dataDir)
	if err != nil {
		return Credential{}, fmt.Errorf("the data folder cannot be written, so the code was not used: %w", err)
	}
	digest := sha256.Sum256([]byte(token))
	request := api.JoinRequest{Station: station, CredentialSHA256: digest[:]}
	var unreached []error
	for _, address := range code.Addresses {
		credential := Credential{Station: station, Addresses: code.Addresses, Token: token}.preferring(address)
		err := callOnce(ctx, api.NewClient("https://"+address, code.Token), api.JoinPath, request)
		if refusal := (*api.Error)(nil); errors.As(err, &refusal) {
			return Credential{}, err
		} else if err == nil {
			if err := credential.Save(dataDir); err != nil {
				return Credential{}, fmt.Errorf("%w; mend that and try the same code again", err)
			}
			return credential, os.Remove(filepath.Join(dataDir, pendingName))
		}
		unreached = append(unreached, err)
	}
	return Credential{}, fmt.Errorf("the center was not reached; check the link and try the same code again, or give its address with --address:\n%w", errors.Join(unreached...))
}

// pendingToken makes a token and saves it before the code is spent. A second try with the same code gets the same one.
func pendingToken(code api.JoinCode, dataDir string) (string, error) {
	path, digest := filepath.Join(dataDir, pendingName), sha256.Sum256(code.Secret[:])
	var pending pendingJoin
	if durable.Load(path, credentialVersion, &pending) == nil && pending.CodeSHA256 == digest {
		return pending.Token, nil
	}
	pending = pendingJoin{CodeSHA256: digest, Token: api.Token{Pin: code.Pin, Secret: api.NewSecret()}.String()}
	if err := errors.Join(durable.MkdirAll(dataDir), durable.CheckOwner(dataDir)); err != nil {
		return "", err
	}
	return pending.Token, durable.Save(path, credentialVersion, pending)
}

func callOnce(ctx context.Context, client *api.Client, path string, request any) error {
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	return client.Call(ctx, path, request, &struct{}{})
}

// Save keeps the credential in a data folder.
func (c Credential) Save(dataDir string) error {
	for _, name := range credentialNames {
		if err := durable.Save(filepath.Join(dataDir, name), credentialVersion, c); err != nil {
			return fmt.Errorf("keep the credential: %w", err)
		}
	}
	return nil
}
