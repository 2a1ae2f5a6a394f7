package center

import "io/fs"

// chownLike has nothing to do, since a file inherits its folder's permissions.
func chownLike(string, fs.FileInfo) error { return nil }
