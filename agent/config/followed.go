package config

import (
	"slices"
	"strings"

	"rfgate/drivers"
)

// The keys that mean something where measurements are read from files.
var (
	followedReceiverKeys = []string{"name", "address", "zone", "antenna"}
	followedTaskKeys     = []string{"name", "receiver", "threshold", "plan", "upload", "upload_every", "service", tagsKey}
)

// ReadsFiles reports whether the receiver is a file or folder that the agent follows.
func (r Receiver) ReadsFiles() bool { return drivers.ReadsFiles(r.Endpoint.Address) }

func (d *receiverDraft) checkFileKeys(r *reader) {
	switch f := d.fields; {
	case d.ReadsFiles():
		r.onlyKeys(f, followedReceiverKeys, "a receiver that reads files")
	case f.has("zone") && f.has("address"):
		r.add(f.at("zone"), "zone is that of the times in files, and this receiver's address is not file://; remove it")
	}
}

func (r *reader) onlyKeys(f fields, keys []string, of string) {
	for _, item := range f.items {
		if f.has(item.key) && !slices.Contains(keys, item.key) {
			r.add(item.place, "%s does not apply to %s; remove it (the keys are %s)", item.key, of, strings.Join(keys, ", "))
		}
	}
}

// finishFollowed is for a task on files, which decide what is measured and when.
func (s *stationDraft) finishFollowed(r *reader, t *taskDraft, receiver *receiverDraft) {
	r.onlyKeys(t.fields, followedTaskKeys, "a task on files, which decide what is measured and when")
	if receiver.hasTask {
		r.add(t.fields.place, "receiver %s reads files, and has a task already; remove this one, or give it a receiver with other files", quote(receiver.Name))
	}
	receiver.hasTask = true
	t.finishUpload(r)
	t.finishStatistics(r, s.bands, s.watched)
	t.Parts = []drivers.Task{{Station: s.Station, Center: s.Center}}
	s.Tasks = append(s.Tasks, t.Task)
}
