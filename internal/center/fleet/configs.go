package fleet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"iter"
	"math"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"rfgate/internal/api"
)

// These buckets appear with their first value.
const (
	pushesBucket     = "pushes"
	gatesBucket      = "push_gates"
	deliveriesBucket = "push_deliveries"
	textsBucket      = "push_texts"
	standingsBucket  = "push_standings"
)

// Push is what an admin asked for. It never changes.
type Push struct {
	Revision uint64      `json:"revision"`
	At       time.Time   `json:"at"`
	By       string      `json:"by"`
	Key      string      `json:"key,omitempty"`
	File     string      `json:"file,omitempty"`
	Rollback bool        `json:"rollback,omitempty"`
	To       *uint64     `json:"to,omitempty"`
	Targets  api.Targets `json:"targets"`
	// Stations are sorted.
	Stations []string `json:"stations"`
	// Refused is why the center sent it nowhere. Its text is then not kept.
	Refused string `json:"refused,omitempty"`
}

// Gate says which of a push's stations may have it.
type Gate struct {
	// Canary alone may, since Chosen, until the gate is Open.
	Canary string    `json:"canary,omitempty"`
	Chosen time.Time `json:"chosen,omitzero"`
	Open   bool      `json:"open,omitempty"`
	// Proved says that a station has applied it with nothing untried.
	Proved    bool   `json:"proved,omitempty"`
	StoppedBy string `json:"stopped_by,omitempty"`
}

// Delivery is one station's part in a push.
type Delivery struct {
	Push     string `json:"push"`
	Revision uint64 `json:"revision"`
	// Text is a key for ConfigTx.Text, or empty for station.toml alone.
	Text     string  `json:"text,omitempty"`
	Restores *uint64 `json:"restores,omitempty"`
	// Below is the revision below which a rollback from here looks for a good one.
	Below  uint64    `json:"below,omitempty"`
	State  string    `json:"state"`
	Reason string    `json:"reason,omitempty"`
	At     time.Time `json:"at,omitzero"`
}

// Standing is what a station last said of its pushed configuration, and what follows from all that it has said.
type Standing struct {
	Said api.ConfigPoll `json:"said"`
	// Reached is the latest revision that it has got, and Good the latest that it has applied.
	Reached uint64 `json:"reached,omitempty"`
	Good    uint64 `json:"good,omitempty"`
	// UnknownPush and UnknownText say that the center has no record of what it last got, and of what it runs.
	UnknownPush bool `json:"unknown_push,omitempty"`
	UnknownText bool `json:"unknown_text,omitempty"`
}

// ConfigTx is a transaction on pushed configuration. It keeps its first error, which undoes it.
type ConfigTx struct {
	tx    *bolt.Tx
	err   error
	texts map[string]string
}

func inConfigTx(work func(*ConfigTx) error) func(*bolt.Tx) error {
	return func(tx *bolt.Tx) error {
		t := &ConfigTx{tx: tx, texts: map[string]string{}}
		err := work(t)
		return cmp.Or(t.err, err)
	}
}

// Configs runs work, which seldom writes. If it does, it is run again, in a commit that others may share.
func (f *Fleet) Configs(work func(*ConfigTx) error) error {
	err := f.db.View(inConfigTx(work))
	if errors.Is(err, bolterrors.ErrTxNotWritable) {
		return f.db.Batch(inConfigTx(work))
	}
	return err
}

// ChangeConfigs runs work once.
func (f *Fleet) ChangeConfigs(work func(*ConfigTx) error) error { return f.db.Update(inConfigTx(work)) }

func (t *ConfigTx) ok(err error) bool {
	t.err = cmp.Or(t.err, err)
	return t.err == nil
}

func (t *ConfigTx) get(name string, key []byte, value any) (found bool) {
	if bucket := t.tx.Bucket([]byte(name)); bucket != nil {
		found, err := get(bucket, key, value)
		return t.ok(err) && found
	}
	return false
}

func (t *ConfigTx) put(name string, key []byte, value any) {
	if bucket, err := t.tx.CreateBucketIfNotExists([]byte(name)); t.ok(err) {
		t.ok(put(bucket, key, value))
	}
}

func revisionKey(prefix string, revision uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte(prefix), revision)
}

func newestFirst[T any](t *ConfigTx, name, prefix string) iter.Seq[T] {
	return func(yield func(T) bool) {
		bucket := t.tx.Bucket([]byte(name))
		if bucket == nil {
			return
		}
		cursor := bucket.Cursor()
		var text []byte
		key, _ := cursor.Seek(revisionKey(prefix, math.MaxUint64))
		if key == nil {
			key, text = cursor.Last()
		} else {
			key, text = cursor.Prev()
		}
		for ; key != nil && bytes.HasPrefix(key, []byte(prefix)); key, text = cursor.Prev() {
			var value T
			if !t.ok(json.Unmarshal(text, &value)) || !yield(value) {
				return
			}
		}
	}
}

// LastRevision is the highest that is known to have been used.
func (t *ConfigTx) LastRevision() uint64 {
	if bucket := t.tx.Bucket([]byte(pushesBucket)); bucket != nil {
		return bucket.Sequence()
	}
	return 0
}

// UseRevision makes a revision the last.
func (t *ConfigTx) UseRevision(revision uint64) {
	if bucket, err := t.tx.CreateBucketIfNotExists([]byte(pushesBucket)); t.ok(err) {
		t.ok(bucket.SetSequence(revision))
	}
}

// Push looks a revision up.
func (t *ConfigTx) Push(revision uint64) (p Push, found bool) {
	found = t.get(pushesBucket, revisionKey("", revision), &p)
	return p, found
}

// Pushes yields all, newest first.
func (t *ConfigTx) Pushes() iter.Seq[Push] { return newestFirst[Push](t, pushesBucket, "") }

// AddPush stores the newest push.
func (t *ConfigTx) AddPush(p Push) {
	t.UseRevision(p.Revision)
	t.put(pushesBucket, revisionKey("", p.Revision), p)
}

// Gate returns a push's.
func (t *ConfigTx) Gate(revision uint64) (g Gate) {
	t.get(gatesBucket, revisionKey("", revision), &g)
	return g
}

// SetGate stores a push's.
func (t *ConfigTx) SetGate(revision uint64, g Gate) { t.put(gatesBucket, revisionKey("", revision), g) }

// Delivery looks up a station's part in a push.
func (t *ConfigTx) Delivery(station string, revision uint64) (d Delivery, found bool) {
	found = t.get(deliveriesBucket, revisionKey(station+"\x00", revision), &d)
	return d, found
}

// Deliveries yields a station's, newest first. None may be set meanwhile.
func (t *ConfigTx) Deliveries(station string) iter.Seq[Delivery] {
	return newestFirst[Delivery](t, deliveriesBucket, station+"\x00")
}

// SetDelivery stores a station's part in a push.
func (t *ConfigTx) SetDelivery(station string, d Delivery) {
	t.put(deliveriesBucket, revisionKey(station+"\x00", d.Revision), d)
}

// Standing returns a station's.
func (t *ConfigTx) Standing(station string) (s Standing) {
	t.get(standingsBucket, []byte(station), &s)
	return s
}

// SetStanding stores a station's.
func (t *ConfigTx) SetStanding(station string, s Standing) {
	t.put(standingsBucket, []byte(station), s)
}

// Station returns what admins have said of one.
func (t *ConfigTx) Station(id string) (s Station) {
	t.get(string(stationsBucket), []byte(id), &s)
	return s
}

// Text returns the text that AddText gave a key for, passwords and all.
func (t *ConfigTx) Text(key string) string {
	text, known := t.texts[key]
	if !known && key != "" && !t.get(textsBucket, []byte(key), &text) {
		t.ok(errors.New("a pushed text is missing from fleet.db; restore the center from a backup"))
	}
	t.texts[key] = text
	return text
}

// AddText stores a text once, however many stations get it, and returns its key.
func (t *ConfigTx) AddText(text string) string {
	key := hex.EncodeToString(hash(text))
	t.put(textsBucket, []byte(key), text)
	return key
}
