package buffer

import "golang.org/x/sys/windows"

func diskSpace(dir string) (free, total int64, err error) {
	var available, size uint64
	path, err := windows.UTF16PtrFromString(dir)
	if err == nil {
		err = windows.GetDiskFreeSpaceEx(path, &available, &size, nil)
	}
	return int64(available), int64(size), err
}
