package eb200

import "rfgate/drivers"

// Crash drops a receiver's sockets, as the end of its process would. Register first puts its slot back, as during a task.
func Crash(r drivers.Receiver, register func(command string)) {
	dead := r.(*receiver)
	register(dead.stream.slot.command("TAG:ON", "CW"))
	dead.stream.close()
	_ = dead.Client.Close()
	dead.stream, dead.inUse = nil, false
}
