package rmtp

import (
	"time"

	"rfgate/drivers"
)

// SetTimeouts spares tests the real waits.
func SetTimeouts(r drivers.Receiver, reply, silence time.Duration) {
	r.(*receiver).replyTimeout, r.(*receiver).silenceTimeout = reply, silence
}

// SetPromptTimeout does the same for ALTER.
func SetPromptTimeout(r drivers.Receiver, prompt time.Duration) { r.(*receiver).promptTimeout = prompt }
