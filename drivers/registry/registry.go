// Package registry chooses the driver for a receiver: by its address, by the
// model that was named, or else by asking the instrument.
package registry

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"rfgate/drivers"
	"rfgate/drivers/analyser"
	"rfgate/drivers/eb200"
	"rfgate/drivers/follow"
	"rfgate/drivers/rmtp"
	"rfgate/drivers/tinysa"
)

// protocols are the drivers that an address's scheme names. A vendor's own protocol is added here.
var protocols = map[string]drivers.Driver{"rmtp": rmtp.New}

// family is a driver for instruments on a SCPI socket or a serial port, where the address does not tell what is there.
type family struct {
	name   string
	new    drivers.Driver
	models func(profileDir string) ([]string, error)
	owed   func(stateDir string) bool
}

var (
	analysers = &family{"a swept analyser", analyser.New, analyser.Models, analyser.Owed}
	monitors  = &family{"an R&S monitoring receiver", eb200.New, eb200.Models, eb200.Owed}
	tinySAs   = &family{"a tinySA", tinysa.New, func(string) ([]string, error) { return []string{tinysa.Model}, nil }, tinysa.Owed}
	families  = []*family{analysers, monitors, tinySAs}
)

// New is the drivers.Driver for every kind of address.
func New(endpoint drivers.Endpoint) (drivers.Receiver, error) {
	if drivers.ReadsFiles(endpoint.Address) {
		return follow.New(endpoint)
	}
	scheme, _, _ := strings.Cut(endpoint.Address, "://")
	if driver := protocols[strings.ToLower(scheme)]; driver != nil {
		return driver(endpoint)
	}
	var known []string
	for _, f := range families {
		models, err := f.models(endpoint.ProfileDir)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(models, func(model string) bool { return strings.EqualFold(model, endpoint.Model) }) {
			return f.new(endpoint)
		}
		known = append(known, models...)
	}
	if endpoint.Model != "" {
		return nil, fmt.Errorf("there is no model %q; remove model to have it detected, or use one of %s", endpoint.Model, strings.Join(known, ", "))
	}

	d := &detected{endpoint: endpoint, candidates: map[*family]drivers.Receiver{}, opened: map[found]drivers.Receiver{}}
	var first error
	for _, f := range families {
		if receiver, err := f.new(endpoint); err == nil {
			d.candidates[f] = receiver
		} else if first == nil {
			first = err
		}
	}
	if len(d.candidates) == 0 {
		if !strings.Contains(endpoint.Address, "::") && !slices.Contains([]string{"scpi", "serial"}, strings.ToLower(scheme)) {
			first = errors.Join(first, errors.New("an RMTP server is rmtp://HOST[:PORT], and recordings are file://PATH"))
		}
		return nil, errors.New(strings.ReplaceAll(first.Error(), "\n", "; "))
	}
	return d, nil
}
