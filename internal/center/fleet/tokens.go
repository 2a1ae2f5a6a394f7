package fleet

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	bolt "go.etcd.io/bbolt"

	"rfgate/internal/api"
)

// ErrNameTaken means that a token in force has the name.
var ErrNameTaken = errors.New("a token of that name is in force")

// AddToken keeps a token's hash and description.
func (f *Fleet) AddToken(token api.Token, info api.TokenInfo) error {
	return f.db.Update(func(tx *bolt.Tx) error {
		tokens := tx.Bucket(tokensBucket)
		err := each(tokens, func(_ []byte, other api.TokenInfo) error {
			if strings.EqualFold(other.Name, info.Name) && other.Revoked.IsZero() {
				return ErrNameTaken
			}
			return nil
		})
		if err != nil {
			return err
		}
		return put(tokens, hash(token.String()), info)
	})
}

// Token looks a token up, revoked or not.
func (f *Fleet) Token(token string) (info api.TokenInfo, found bool, err error) {
	err = f.db.View(func(tx *bolt.Tx) error {
		found, err = get(tx.Bucket(tokensBucket), hash(token), &info)
		return err
	})
	return info, found, err
}

// Tokens lists them all, by name and age.
func (f *Fleet) Tokens() (tokens []api.TokenInfo, _ error) {
	err := f.db.View(func(tx *bolt.Tx) error {
		return each(tx.Bucket(tokensBucket), func(_ []byte, info api.TokenInfo) error {
			tokens = append(tokens, info)
			return nil
		})
	})
	slices.SortFunc(tokens, func(a, b api.TokenInfo) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Created.Compare(b.Created)) })
	return tokens, err
}

// RevokeToken ends the token in force that has a name.
func (f *Fleet) RevokeToken(name string, now time.Time) (found bool, _ error) {
	err := f.db.Update(func(tx *bolt.Tx) error {
		return changeEach(tx.Bucket(tokensBucket), func(info *api.TokenInfo) bool {
			revoked := strings.EqualFold(info.Name, name) && info.Revoked.IsZero()
			info.Revoked, found = now, found || revoked
			return revoked
		})
	})
	return found, err
}
