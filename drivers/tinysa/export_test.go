package tinysa

import "rfgate/drivers"

// Crash drops a receiver's port and all that it knows, as the end of its process would.
func Crash(r drivers.Receiver) {
	dead := r.(*receiver)
	_ = dead.disconnect()
	*dead = receiver{}
}
