package config

import (
	"log/slog"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"rfgate/drivers"
	"rfgate/internal/units"
)

// receiverDraft is a Receiver while it is read.
type receiverDraft struct {
	Receiver
	fields fields
	// driver is nil if it cannot be asked about tasks.
	driver  drivers.Receiver
	hasTask bool
}

var receiverSchema = schema[Receiver]{"[[receiver]]", []key[Receiver]{
	{"name", `"rx1"`, required, func(r *Receiver, v value) { r.Name = v.name() }},
	{"address", `"rmtp://192.0.2.5:5150"`, required, func(r *Receiver, v value) { r.Endpoint.Address = v.address() }},
	{"user", `"operator"`, secret, func(r *Receiver, v value) { r.Endpoint.User = v.string() }},
	{"password", `"..."`, secret, func(r *Receiver, v value) { r.Endpoint.Password, _ = v.exact("text") }},
	{"model", `"generic"`, optional, func(r *Receiver, v value) { r.Endpoint.Model = v.string() }},
	{"yield", `"10m"`, optional, func(r *Receiver, v value) { r.Endpoint.YieldFor = v.duration() }},
	{"zone", `"Asia/Shanghai"`, optional, func(r *Receiver, v value) { r.Endpoint.Zone = parsed(v, "text", units.ParseZone) }},
	{"antenna", `"discone"`, optional, func(r *Receiver, v value) { r.Antenna = v.string() }},
}}

// devicePath matches a serial port's path, in which an @ is no login.
var devicePath = regexp.MustCompile(`^(?i:serial:///)[^?]*$`)

// address refuses a login in an address, since addresses appear in logs and status.
func (v value) address() string {
	address, ok := v.trimmed("text")
	switch {
	case ok && address == "":
		v.refuse("it is empty; write it as in %s", exampleOf(v.key))
	case mayHoldPassword.MatchString(address) && !devicePath.MatchString(address) && !drivers.ReadsFiles(address):
		v.add(v.place, "the address has a login in it; move that to the keys user and password")
	}
	return address
}

func (s *stationDraft) readReceivers(v value) {
	for _, n := range v.tables(receiverSchema.header) {
		draft := &receiverDraft{}
		draft.Endpoint.ProfileDir, draft.Endpoint.YieldFor = ProfileDir(v.file), DefaultYield
		draft.fields = receiverSchema.read(v.reader, n, &draft.Receiver)
		if draft.ReadsFiles() {
			draft.Endpoint.BaseDir = filepath.Dir(v.file)
		}
		s.receivers = append(s.receivers, draft)
	}
}

// finishReceivers checks the receivers, and returns them by name.
func (s *stationDraft) finishReceivers(r *reader) map[string]*receiverDraft {
	byName, lines := map[string]*receiverDraft{}, map[string]int{}
	for _, draft := range s.receivers {
		if r.uniqueName(draft.fields, draft.Name, lines) {
			byName[draft.Name] = draft
		} else {
			s.receiversInDoubt = true
		}
		draft.checkFileKeys(r)
		if r.checks.Driver != nil && draft.fields.has("address") && !draft.fields.doubtful["user"] && !draft.fields.doubtful["password"] {
			endpoint := draft.Endpoint
			endpoint.Log = slog.New(slog.DiscardHandler)
			if driver, err := r.checks.Driver(endpoint); err != nil {
				at := draft.fields.at("address")
				if at.file != draft.fields.file { // the address was right until a push changed another key
					at = draft.fields.place
				}
				r.add(at, "receiver %s: %s", quote(draft.Name), draft.withoutPassword(err))
			} else {
				draft.driver = driver
			}
		}
		s.Receivers = append(s.Receivers, draft.Receiver)
	}
	return byName
}

// uniqueName says whether a table has a name that is not yet in lines, and adds it.
func (r *reader) uniqueName(f fields, name string, lines map[string]int) bool {
	if !f.has("name") {
		return false
	}
	if line, taken := lines[name]; taken {
		r.add(f.at("name"), "the %s on line %d is also named %s; give each its own name", f.key, line, quote(name))
		return false
	}
	lines[name] = f.at("name").line
	return true
}

// withoutPassword is the text of a driver's error, should that quote the password.
func (d *receiverDraft) withoutPassword(err error) string {
	password := d.Endpoint.Password
	if password == "" {
		return err.Error()
	}
	text := strings.ReplaceAll(err.Error(), strconv.Quote(password), `"..."`)
	// Masking a space or a letter wherever it stands would garble the message, and give the password away.
	if len(password) < 4 || strings.ContainsAny(password, " ;") {
		return text
	}
	return strings.ReplaceAll(text, password, "...")
}
