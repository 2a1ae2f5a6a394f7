// Package seeded gives the property tests that import it a fixed seed, so that a
// run fails everywhere or nowhere. Pass -rapid.seed to explore others.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // defines the flags
)

func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
}
