package config

import (
	"io/fs"
	"os"
)

// keepOwner leaves a new file with the access that its folder gives.
func keepOwner(*os.File, fs.FileInfo) {}
