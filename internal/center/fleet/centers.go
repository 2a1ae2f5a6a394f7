package fleet

import (
	"bytes"
	"errors"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"rfgate/internal/api"
)

// Centers' credentials are kept apart from stations', so that neither can pass for the other.
var centersBucket = []byte("centers")

// ErrUnknownCenter means that no join code was ever made for a name.
var ErrUnknownCenter = errors.New("no such center was added")

// Center is another center, which may send frames to this one.
type Center struct {
	Name     string              `json:"name"`
	Stations api.StationPatterns `json:"stations"`
	// Credentials are the hashes of those in force.
	Credentials [][]byte  `json:"credentials,omitempty"`
	Joined      time.Time `json:"joined,omitzero"`
	Revoked     time.Time `json:"revoked,omitzero"`
	// Loss is the last that it reported of its queue, at LossAt.
	Loss   string    `json:"loss,omitempty"`
	LossAt time.Time `json:"loss_at,omitzero"`
}

// AddCenterCode lets a token be spent, once, on a credential for a center, which it adds or changes.
func (f *Fleet) AddCenterCode(token api.Token, name string, stations api.StationPatterns, expires time.Time) error {
	return f.db.Update(func(tx *bolt.Tx) error {
		return errors.Join(changeCenter(tx, name, true, func(c *Center) { c.Stations = stations }),
			put(tx.Bucket(codesBucket), hash(token.String()), code{Station: api.CenterCodePrefix + name, Center: name, Expires: expires}))
	})
}

func admitCenter(tx *bolt.Tx, spent code, now time.Time) error {
	return changeCenter(tx, spent.Center, false, func(c *Center) {
		c.Credentials, c.Joined, c.Revoked = append(c.Credentials, spent.SpentOn), now, time.Time{}
	})
}

// ChangeCenter changes a center that was added.
func (f *Fleet) ChangeCenter(name string, change func(*Center)) error {
	return f.db.Update(func(tx *bolt.Tx) error { return changeCenter(tx, name, false, change) })
}

// RevokeCenter ends a center's credentials, and cancels its unspent codes.
func (f *Fleet) RevokeCenter(name string, now time.Time) error {
	return f.db.Update(func(tx *bolt.Tx) error {
		return errors.Join(changeCenter(tx, name, false, func(c *Center) { c.Credentials, c.Revoked = nil, now }),
			changeEach(tx.Bucket(codesBucket), func(c *code) bool {
				c.Expires, c.SpentOn = time.Time{}, nil
				return c.Center == name
			}))
	})
}

func changeCenter(tx *bolt.Tx, name string, create bool, change func(*Center)) error {
	c := Center{Name: name}
	if found, err := get(tx.Bucket(centersBucket), []byte(name), &c); err != nil {
		return err
	} else if !found && !create {
		return ErrUnknownCenter
	}
	change(&c)
	return put(tx.Bucket(centersBucket), []byte(name), c)
}

// Centers lists them all, by name.
func (f *Fleet) Centers() (centers []Center, _ error) {
	err := f.db.View(func(tx *bolt.Tx) error {
		return each(tx.Bucket(centersBucket), func(_ []byte, c Center) error {
			centers = append(centers, c)
			return nil
		})
	})
	return centers, err
}

// CenterWith returns the center whose credential in force a token is.
func (f *Fleet) CenterWith(token string) (_ Center, found bool, _ error) {
	centers, err := f.Centers()
	digest := hash(token)
	for _, c := range centers {
		if slices.ContainsFunc(c.Credentials, func(own []byte) bool { return bytes.Equal(own, digest) }) {
			return c, true, err
		}
	}
	return Center{}, false, err
}

// CopyTo writes a snapshot of the whole file. The fleet cannot grow meanwhile, so give it a local file.
func (f *Fleet) CopyTo(path string) error {
	return f.db.View(func(tx *bolt.Tx) error { return tx.CopyFile(path, 0o600) })
}
