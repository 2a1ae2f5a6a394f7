package durable

// CheckOwner has nothing to check on Windows, where new files inherit their folder's rights.
func CheckOwner(string) error { return nil }

// AsOwner only runs work, for the same reason.
func AsOwner(_ string, work func() error) error { return work() }
