package api

import (
	"crypto/rand"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

// The digit in a prefix is the format's version.
const (
	joinPrefix  = "RFJ1"
	tokenPrefix = "RFT1"
	secretBytes = 16
)

// Base 32 survives being read out, retyped in another case and double-clicked.
var codeEncoding = base32.StdEncoding.WithPadding(base32.NoPadding)

// Secret is the random part of a join code or token.
type Secret [secretBytes]byte

// NewSecret draws a secret.
func NewSecret() (s Secret) {
	_, _ = rand.Read(s[:]) // never fails
	return s
}

// Token is a bearer token. It names the center that it is for, so that it is sent to no other.
type Token struct {
	Pin    Pin
	Secret Secret
}

func (t Token) String() string { return t.encode(tokenPrefix, "") }

// ParseToken reads a token.
func ParseToken(text string) (Token, error) {
	token, _, err := decode("token", tokenPrefix, text)
	return token, err
}

// JoinCode lets one station join one center, once.
type JoinCode struct {
	Token
	Station string
	// Addresses are the HOST:PORTs at which the center may be reached, best first.
	Addresses []string
}

func (c JoinCode) String() string {
	return c.encode(joinPrefix, strings.Join(append([]string{c.Station}, c.Addresses...), "\n"))
}

// ParseJoinCode reads a join code.
func ParseJoinCode(text string) (JoinCode, error) {
	token, rest, err := decode("join code", joinPrefix, text)
	if err != nil {
		return JoinCode{}, err
	}
	lines := strings.Split(rest, "\n")
	if len(lines) < 2 {
		return JoinCode{}, errors.New("the join code names no center; ask for a new one")
	}
	return JoinCode{Token: token, Station: lines[0], Addresses: lines[1:]}, nil
}

func (t Token) encode(prefix, rest string) string {
	body := slices.Concat(t.Pin[:], t.Secret[:], []byte(rest))
	return prefix + codeEncoding.EncodeToString(binary.BigEndian.AppendUint32(body, crc32.ChecksumIEEE(body)))
}

func decode(what, prefix, text string) (t Token, rest string, err error) {
	// Mail and chat programs break a long word across lines.
	coded, found := strings.CutPrefix(strings.ToUpper(strings.Join(strings.Fields(text), "")), prefix)
	if !found {
		return t, "", fmt.Errorf("that is not a %s, which begins with %s", what, prefix)
	}
	body, err := codeEncoding.DecodeString(coded)
	end := len(body) - crc32.Size
	if err != nil || end < len(t.Pin)+len(t.Secret) || codeEncoding.EncodeToString(body) != coded ||
		crc32.ChecksumIEEE(body[:end]) != binary.BigEndian.Uint32(body[end:]) {
		return t, "", fmt.Errorf("the %s is mistyped or cut short; copy all of it again", what)
	}
	copy(t.Secret[:], body[copy(t.Pin[:], body):])
	return t, string(body[len(t.Pin)+len(t.Secret) : end]), nil
}
