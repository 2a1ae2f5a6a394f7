// Package database reads measurements from a relational database, as a mapping file describes them.
package database

import (
	"errors"

	"rfgate/drivers/source"
)

// Open checks a mapping file. It is Read that connects.
func Open(mappingPath string, _ source.Options) (source.Source, error) {
	return nil, errors.New(mappingPath + ": this build reads no databases")
}
