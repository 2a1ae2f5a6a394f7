package api_test

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rfgate/internal/api"
	_ "rfgate/internal/testkit/seeded"
)

// Pin and secret are the bytes 0 to 35.
const (
	literalToken = "RFT1AAAQEAYEAUDAOCAJBIFQYDIOB4IBCEQTCQKRMFYYDENBWHA5DYPSAIJCEMSXCWCU"
	literalCode  = "RFJ1AAAQEAYEAUDAOCAJBIFQYDIOB4IBCEQTCQKRMFYYDENBWHA5DYPSAIJCENZTCCTDMVXHIZLSFZSXQYLNOBWGKORYG42TC2ZOEOTA"
)

func tokenOf(b []byte) api.Token { return api.Token{Pin: api.Pin(b), Secret: api.Secret(b[20:])} }

func TestCodeBytes(t *testing.T) {
	counting := make([]byte, 36)
	for i := range counting {
		counting[i] = byte(i)
	}
	want := api.JoinCode{Token: tokenOf(counting), Station: "s1", Addresses: []string{"center.example:8751"}}
	if want.String() != literalCode || want.Token.String() != literalToken {
		t.Errorf("written as %s and %s", want, want.Token)
	}
	if got, err := api.ParseToken(literalToken); err != nil || got != want.Token {
		t.Errorf("the token was read as %v, %v", got, err)
	}
	for _, typed := range []string{literalCode, strings.ToLower(literalCode), " " + literalCode[:72] + "\r\n  " + literalCode[72:] + "\n"} {
		if got, err := api.ParseJoinCode(typed); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q was read as %v, %v", typed, got, err)
		}
	}
}

func TestAnyCodeComesBackExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := rapid.StringMatching(`[^\n]{1,30}`)
		want := api.JoinCode{
			Token:   tokenOf(rapid.SliceOfN(rapid.Byte(), 36, 36).Draw(t, "token")),
			Station: line.Draw(t, "station"), Addresses: rapid.SliceOfN(line, 1, 4).Draw(t, "addresses"),
		}
		if got, err := api.ParseJoinCode(want.String()); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("came back as %v, %v", got, err)
		}
	})
}

func TestEveryTypoInACodeIsAnError(t *testing.T) {
	for at, right := range literalCode {
		typos := []string{literalCode[:at], literalCode[:at] + literalCode[at+1:]}
		for _, wrong := range strings.ReplaceAll("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", string(right), "") {
			typos = append(typos, literalCode[:at]+string(wrong)+literalCode[at+1:])
		}
		for _, typo := range typos {
			if _, err := api.ParseJoinCode(typo); err == nil {
				t.Errorf("%s was taken", typo)
			}
		}
	}
}

func FuzzCodes(f *testing.F) {
	f.Add(literalCode)
	f.Add(literalToken)
	f.Fuzz(func(t *testing.T, typed string) {
		clean := strings.ToUpper(strings.Join(strings.Fields(typed), ""))
		if code, err := api.ParseJoinCode(typed); err == nil && code.String() != clean {
			t.Errorf("%q was read as %s", typed, code)
		}
		if token, err := api.ParseToken(typed); err == nil && token.String() != clean {
			t.Errorf("%q was read as %s", typed, token)
		}
	})
}
