package fleet

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"
)

// ErrUnknownStation means that no join code was ever made for an id.
var ErrUnknownStation = errors.New("no such station was added")

// Station is what admins have said of a station.
type Station struct {
	ID     string   `json:"id"`
	Labels []string `json:"labels,omitempty"`
	// Joined is the last time that it did. Revoked is zero again once it has joined anew.
	Joined  time.Time `json:"joined,omitzero"`
	Revoked time.Time `json:"revoked,omitzero"`
	// MoveTo is the center's HOST:PORT that it should prefer.
	MoveTo string `json:"move_to,omitempty"`
}

// In reports whether the station has a group's label. Every station is in the empty group.
func (s Station) In(group string) bool { return group == "" || slices.Contains(s.Labels, group) }

// Label adds and removes labels.
func (s *Station) Label(add, remove []string) {
	s.Labels = slices.DeleteFunc(append(s.Labels, add...), func(label string) bool { return slices.Contains(remove, label) })
	s.Labels = slices.Compact(slices.Sorted(slices.Values(s.Labels)))
}

// Station looks an id up.
func (f *Fleet) Station(id string) (s Station, found bool, err error) {
	err = f.db.View(func(tx *bolt.Tx) error {
		found, err = get(tx.Bucket(stationsBucket), []byte(id), &s)
		return err
	})
	return s, found, err
}

// Stations returns a group's stations, by id.
func (f *Fleet) Stations(group string) (stations []Station, _ error) {
	err := f.db.View(func(tx *bolt.Tx) error {
		return each(tx.Bucket(stationsBucket), func(_ []byte, s Station) error {
			if s.In(group) {
				stations = append(stations, s)
			}
			return nil
		})
	})
	return stations, err
}

// ChangeStations changes all of some stations, or none.
func (f *Fleet) ChangeStations(ids []string, change func(*Station) error) error {
	return f.db.Update(func(tx *bolt.Tx) (err error) {
		for i := 0; i < len(ids) && err == nil; i++ {
			err = changeStation(tx, ids[i], false, change)
		}
		return err
	})
}

func changeStation(tx *bolt.Tx, id string, create bool, change func(*Station) error) error {
	s := Station{ID: id}
	if found, err := get(tx.Bucket(stationsBucket), []byte(id), &s); err != nil {
		return err
	} else if !found && !create {
		return ErrUnknownStation
	}
	if err := change(&s); err != nil {
		return err
	}
	return put(tx.Bucket(stationsBucket), []byte(id), s)
}

// Revoke shuts out a station's credentials, and cancels its unspent codes.
func (f *Fleet) Revoke(id string, now time.Time) error {
	return f.db.Update(func(tx *bolt.Tx) error {
		return errors.Join(
			changeStation(tx, id, false, func(s *Station) error {
				if s.Revoked.IsZero() {
					s.Revoked = now
				}
				return nil
			}),
			changeEach(tx.Bucket(credentialsBucket), func(c *Credential) bool {
				revoked := c.IsStation(id) && c.Revoked.IsZero()
				c.Revoked = now
				return revoked
			}),
			changeEach(tx.Bucket(codesBucket), func(c *code) bool {
				c.Expires = time.Time{}
				return c.Station == id
			}))
	})
}

// Unrevoke undoes the revocation that a station is under, and no earlier one.
func (f *Fleet) Unrevoke(id string) (wasRevoked bool, _ error) {
	err := f.db.Update(func(tx *bolt.Tx) error {
		var at time.Time
		err := changeStation(tx, id, false, func(s *Station) error {
			at, s.Revoked = s.Revoked, time.Time{}
			return nil
		})
		if wasRevoked = !at.IsZero(); err != nil || !wasRevoked {
			return err
		}
		return changeEach(tx.Bucket(credentialsBucket), func(c *Credential) bool {
			undone := c.IsStation(id) && c.Revoked.Equal(at)
			c.Revoked = time.Time{}
			return undone
		})
	})
	return wasRevoked, err
}

func each[T any](bucket *bolt.Bucket, use func(key []byte, value T) error) error {
	return bucket.ForEach(func(key, text []byte) error {
		var value T
		if err := json.Unmarshal(text, &value); err != nil {
			return err
		}
		return use(key, value)
	})
}

// changeEach stores the values for which change returns true.
func changeEach[T any](bucket *bolt.Bucket, change func(*T) bool) error {
	changed := map[string]T{}
	err := each(bucket, func(key []byte, value T) error {
		if change(&value) {
			changed[string(key)] = value
		}
		return nil
	})
	for key, value := range changed {
		err = errors.Join(err, put(bucket, []byte(key), value))
	}
	return err
}
