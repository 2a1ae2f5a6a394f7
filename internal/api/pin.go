package api

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
)

// PinnedProtocol is offered in TLS's ALPN. It asks a center for the certificate of
// its own CA even if it was given another for browsers.
const PinnedProtocol = "rfgate"

// Pin identifies a center: the start of the SHA-256 of its CA's public key. 160
// bits keep a join code short, and only a second preimage would forge one.
type Pin [20]byte

// PinOf returns the pin of a CA.
func PinOf(ca *x509.Certificate) Pin {
	digest := sha256.Sum256(ca.RawSubjectPublicKeyInfo)
	return Pin(digest[:len(Pin{})])
}

// ErrOtherCenter means that a server could not prove that it is the pinned center.
var ErrOtherCenter = errors.New("the server there is not the center that issued this code or credential")

// TLSConfig trusts only certificates that the pinned CA signed. It looks at
// neither dates nor names: a station's clock may say 1970, and a center may move.
func (p Pin) TLSConfig() *tls.Config {
	return &tls.Config{
		MinVersion:         tls.VersionTLS13,
		NextProtos:         []string{"http/1.1", PinnedProtocol},
		InsecureSkipVerify: true, // VerifyConnection does the checking
		VerifyConnection: func(state tls.ConnectionState) error {
			chain := state.PeerCertificates
			if len(chain) != 2 || PinOf(chain[1]) != p || chain[0].CheckSignatureFrom(chain[1]) != nil {
				return ErrOtherCenter
			}
			return nil
		},
	}
}
