// Package identity is the center's own certificate authority. Stations pin its
// key, so losing that means joining every station again.
package identity

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/durable"
)

const (
	// keyFile holds the CA's key and certificate; certificateFile only the latter, for curl and browsers.
	keyFile         = "ca.key"
	certificateFile = "ca.crt"

	serverLifetime = 90 * 24 * time.Hour
)

// Authority signs the center's server certificates.
type Authority struct {
	ca tls.Certificate

	mu     sync.Mutex
	server *tls.Certificate
}

// Open loads the authority of a data folder. The error is fs.ErrNotExist if there is none.
func Open(dir string) (*Authority, error) {
	path := filepath.Join(dir, keyFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	ca, err := tls.X509KeyPair(text, text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; restore it from a backup", path, err)
	}
	return &Authority{ca: ca}, durable.WriteFile(filepath.Join(dir, certificateFile), certificatePEM(ca.Certificate[0]), 0o644)
}

// Create makes a new authority in a data folder.
func Create(dir string) (*Authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "rfcenter CA " + rand.Text()[:8]},
		NotBefore: time.Unix(0, 0), NotAfter: time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC), // RFC 5280's "never"
		IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true, KeyUsage: x509.KeyUsageCertSign,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	text := append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}), certificatePEM(certificate)...)
	if err := durable.WriteFile(filepath.Join(dir, keyFile), text, 0o600); err != nil {
		return nil, err
	}
	return Open(dir)
}

func certificatePEM(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

// Pin is what stations and tokens know the center by.
func (a *Authority) Pin() api.Pin { return api.PinOf(a.ca.Leaf) }

// TLSConfig serves a certificate for these hosts that renews itself. If another
// is given, everyone gets that one except rfgate's own clients, which pin the CA.
func (a *Authority) TLSConfig(hosts []string, given *tls.Certificate) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			if given != nil && !slices.Contains(hello.SupportedProtos, api.PinnedProtocol) {
				return given, nil
			}
			return a.serverCertificate(hosts)
		},
	}
}

func (a *Authority) serverCertificate(hosts []string) (*tls.Certificate, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := time.Now()
	if s := a.server; s != nil && now.After(s.Leaf.NotBefore) && s.Leaf.NotAfter.Sub(now) > serverLifetime/3 {
		return s, nil
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "rfcenter"},
		NotBefore: now.Add(-24 * time.Hour), NotAfter: now.Add(serverLifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if !slices.ContainsFunc([]byte(host), func(b byte) bool { return b > '~' }) { // a certificate holds only ASCII names
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.ca.Leaf, key.Public(), a.ca.PrivateKey)
	if err != nil {
		return nil, err
	}
	a.server = &tls.Certificate{Certificate: [][]byte{der, a.ca.Certificate[0]}, PrivateKey: key}
	a.server.Leaf, err = x509.ParseCertificate(der)
	return a.server, err
}
