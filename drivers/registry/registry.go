// Package registry chooses the driver for an address.
package registry

import (
	"strings"

	"rfgate/drivers"
	"rfgate/drivers/analyser"
	"rfgate/drivers/rmtp"
)

// New is the drivers.Driver for every kind of address.
func New(endpoint drivers.Endpoint) (drivers.Receiver, error) {
	if scheme, _, _ := strings.Cut(endpoint.Address, "://"); strings.EqualFold(scheme, "rmtp") {
		return rmtp.New(endpoint)
	}
	return analyser.New(endpoint)
}
