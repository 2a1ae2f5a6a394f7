package uplink

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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
	URL     string `json:"url"`
	Token   string `json:"token"`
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

// Client returns a client of the credential's center.
func (c Credential) Client() (*api.Client, error) {
	token, err := api.ParseToken(c.Token)
	return api.NewClient(c.URL, token), err
}

type pendingJoin struct {
	CodeSHA256 [sha256.Size]byte `json:"code_sha256"`
	Token      string            `json:"token"`
}

// Join spends a join code, and keeps the credential in the data folder. A running agent picks it up.
func Join(ctx context.Context, code api.JoinCode, station, dataDir string) (Credential, error) {
	if code.Station != station {
		return Credential{}, fmt.Errorf("this code is for station %q, but the configuration says %q; correct one of them", code.Station, station)
	}
	token, err := pendingToken(code, dataDir)
	if err != nil {
		return Credential{}, fmt.Errorf("the data folder cannot be written, so the code was not used: %w", err)
	}
	digest := sha256.Sum256([]byte(token))
	request := api.JoinRequest{Station: station, CredentialSHA256: digest[:]}
	var unreached []error
	for _, address := range code.Addresses {
		credential := Credential{Station: station, URL: "https://" + address, Token: token}
		err := requestJoin(ctx, api.NewClient(credential.URL, code.Token), request)
		if refusal := (*api.Error)(nil); errors.As(err, &refusal) {
			return Credential{}, err
		} else if err == nil {
			return credential, credential.save(dataDir)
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
	if err := durable.MkdirAll(dataDir); err != nil {
		return "", err
	}
	return pending.Token, durable.Save(path, credentialVersion, pending)
}

func requestJoin(ctx context.Context, client *api.Client, request api.JoinRequest) error {
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, joinTimeout)
	defer cancel()
	return client.Call(ctx, api.JoinPath, request, &struct{}{})
}

func (c Credential) save(dataDir string) error {
	for _, name := range credentialNames {
		if err := durable.Save(filepath.Join(dataDir, name), credentialVersion, c); err != nil {
			return fmt.Errorf("keep the credential: %w; mend that and try the same code again", err)
		}
	}
	return os.Remove(filepath.Join(dataDir, pendingName))
}
