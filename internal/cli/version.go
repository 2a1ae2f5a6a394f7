package cli

import (
	"runtime/debug"
	"strings"
)

// Version is set by make. In any other build it is what Go recorded of the module's tag or commit.
var Version string

func init() {
	if Version != "" {
		return
	}
	Version = "devel"
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		Version = info.Main.Version[1:]
	}
}
