// Package fleet keeps what the center knows of stations and people. Of join codes,
// credentials and tokens, only hashes are stored.
package fleet

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"rfgate/internal/api"
)

const version = "1"

var (
	formatBucket      = []byte("format")
	codesBucket       = []byte("codes")
	credentialsBucket = []byte("credentials")
	stationsBucket    = []byte("stations")
	reportsBucket     = []byte("reports")
	logsBucket        = []byte("logs")
	tokensBucket      = []byte("tokens")
	versionKey        = []byte("version")
)

// Why a join is refused.
var (
	ErrUnknownCode = errors.New("this center did not issue that join code for this station")
	ErrUsedCode    = errors.New("that join code has been used already")
	ErrExpiredCode = errors.New("that join code has expired, or was cancelled")
)

// Fleet is safe for concurrent use.
type Fleet struct{ db *bolt.DB }

type code struct {
	Station string    `json:"station"`
	Expires time.Time `json:"expires"`
	// Center names the center that the code is for, if it is not for a station.
	Center string `json:"center,omitempty"`
	// SpentOn is the hash of the credential that the code bought.
	SpentOn []byte `json:"spent_on,omitempty"`
}

// Credential is what the center knows of a station's token.
type Credential struct {
	// Stations are those that it may write as. It may read nothing.
	Stations []string  `json:"stations"`
	Issued   time.Time `json:"issued"`
	Revoked  time.Time `json:"revoked,omitzero"`
}

// Station is the station whose own credential this is.
func (c Credential) Station() string { return c.Stations[0] }

// IsStation reports whether this is a station's own credential.
func (c Credential) IsStation(id string) bool { return id != "" && c.Station() == id }

// MayWriteAs reports whether the credential names a station.
func (c Credential) MayWriteAs(station string) bool { return slices.Contains(c.Stations, station) }

// Open opens or creates the fleet's file.
func Open(path string) (*Fleet, error) {
	db, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: time.Second})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	err = db.Update(func(tx *bolt.Tx) error {
		for _, name := range [][]byte{formatBucket, codesBucket, credentialsBucket, stationsBucket, reportsBucket, logsBucket, tokensBucket, centersBucket} {
			if _, err := tx.CreateBucketIfNotExists(name); err != nil {
				return err
			}
		}
		if found := tx.Bucket(formatBucket).Get(versionKey); found != nil && string(found) != version {
			return fmt.Errorf("%s has format %s, from a newer rfcenter; upgrade this one", path, found)
		}
		return tx.Bucket(formatBucket).Put(versionKey, []byte(version))
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Fleet{db: db}, nil
}

// Close closes the file.
func (f *Fleet) Close() error { return f.db.Close() }

// IsEmpty reports whether no station has joined, and no center was added.
func (f *Fleet) IsEmpty() (empty bool, err error) {
	err = f.db.View(func(tx *bolt.Tx) error {
		first, _ := tx.Bucket(credentialsBucket).Cursor().First()
		center, _ := tx.Bucket(centersBucket).Cursor().First()
		empty = first == nil && center == nil
		return nil
	})
	return empty, err
}

func hash(token string) []byte {
	digest := sha256.Sum256([]byte(token))
	return digest[:]
}

// AddCode lets a token be spent, once, on a credential for a station, which it adds or changes.
func (f *Fleet) AddCode(token api.Token, station string, expires time.Time, change func(*Station) error) error {
	return f.db.Update(func(tx *bolt.Tx) error {
		if err := changeStation(tx, station, true, change); err != nil {
			return err
		}
		return put(tx.Bucket(codesBucket), hash(token.String()), code{Station: station, Expires: expires})
	})
}

// Join spends a code. Repeating the same request succeeds and changes nothing.
// A station's earlier credentials stay valid, so that a code made by mistake cuts no site off.
func (f *Fleet) Join(codeToken string, request api.JoinRequest, now time.Time) error {
	return f.db.Update(func(tx *bolt.Tx) error {
		codes, credentials := tx.Bucket(codesBucket), tx.Bucket(credentialsBucket)
		var c code
		found, err := get(codes, hash(codeToken), &c)
		switch {
		case err != nil:
			return err
		case !found || c.Station != request.Station:
			return ErrUnknownCode
		case slices.Equal(c.SpentOn, request.CredentialSHA256):
			return nil
		case c.SpentOn != nil || credentials.Get(request.CredentialSHA256) != nil:
			return ErrUsedCode
		case now.After(c.Expires):
			return ErrExpiredCode
		}
		if c.SpentOn = request.CredentialSHA256; c.Center != "" {
			return errors.Join(put(codes, hash(codeToken), c), admitCenter(tx, c, now))
		}
		return errors.Join(put(codes, hash(codeToken), c), put(credentials, c.SpentOn, Credential{Stations: []string{c.Station}, Issued: now}),
			changeStation(tx, c.Station, true, func(s *Station) error {
				s.Joined, s.Revoked = now, time.Time{}
				return nil
			}))
	})
}

// Credential looks a station's token up.
func (f *Fleet) Credential(token string) (c Credential, found bool, err error) {
	err = f.db.View(func(tx *bolt.Tx) error {
		found, err = get(tx.Bucket(credentialsBucket), hash(token), &c)
		return err
	})
	return c, found, err
}

func put(bucket *bolt.Bucket, key []byte, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return bucket.Put(key, text)
}

func get(bucket *bolt.Bucket, key []byte, value any) (found bool, err error) {
	text := bucket.Get(key)
	if text == nil {
		return false, nil
	}
	return true, json.Unmarshal(text, value)
}
