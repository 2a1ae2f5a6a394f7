package api_test

import (
	"testing"

	"rfgate/internal/api"
)

// An empty result stands for an error.
var addresses = map[string]string{
	"center.example": "center.example:8751", "center.example:443": "center.example:443",
	"https://center.example/": "center.example:8751", "HTTPS://center.example:9": "center.example:9",
	" center.example\r\n": "center.example:8751",
	"192.0.2.1":           "192.0.2.1:8751", "2001:db8::1": "[2001:db8::1]:8751", "[2001:db8::1]:9": "[2001:db8::1]:9",
	"": "", ":8751": "", "http://center.example": "", "center.example:0": "", "center.example:65536": "",
	"center.example/v1": "", "user@center.example": "", "two words": "", "center.example:80:90": "", "a%25b": "",
}

func TestHostPort(t *testing.T) {
	for typed, want := range addresses {
		if got, err := api.HostPort(typed, api.DefaultPort); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v; want %q", typed, got, err, want)
		}
	}
}

// What HostPort returns goes into a URL, so it must read back as itself.
func FuzzHostPort(f *testing.F) {
	for typed := range addresses {
		f.Add(typed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		if address, err := api.HostPort(typed, api.DefaultPort); err == nil {
			if again, err := api.HostPort("https://"+address, "1"); err != nil || again != address {
				t.Errorf("%q gave %q, and that %q, %v", typed, address, again, err)
			}
		}
	})
}
