package config

import (
	"errors"
	"strings"

	"rfgate/drivers"
	"rfgate/internal/frame"
)

const (
	tagsKey = "tags"
	// maxTags keeps the summary small, since every row repeats it.
	maxTags     = 64
	maxPriority = 9
	// maxNamesShown keeps a remedy's list of receivers to one line.
	maxNamesShown = 8
)

// taskDraft is a Task while it is read.
type taskDraft struct {
	Task
	fields fields
	// shared is what all parts have in common.
	shared   drivers.Task
	own      segment
	segments []segment

	from, until moment
	planNames   []string
	disabled    bool
}

var taskSchema = schema[taskDraft]{taskHeader, []key[taskDraft]{
	{"name", `"fm"`, required, func(t *taskDraft, v value) { t.Name = v.name() }},
	{"enabled", "false", optional, func(t *taskDraft, v value) { t.disabled = !v.flag() }},
	{"receiver", `"rx1"`, optional, func(t *taskDraft, v value) { t.Receiver = v.name() }},
	{"function", `"FSCAN"`, optional, func(t *taskDraft, v value) { t.shared.Function = frame.Function(v.word(functions())) }},
	{"start", exampleStart, optional, func(t *taskDraft, v value) { t.own.start = v.tuning() }},
	{"stop", exampleStop, optional, func(t *taskDraft, v value) { t.own.stop = v.tuning() }},
	{"step", exampleStep, optional, func(t *taskDraft, v value) { t.own.step = v.width() }},
	{"segments", `[{start = "118 MHz", stop = "137 MHz"}]`, optional, (*taskDraft).readSegments},
	{"frequency", `"97.1 MHz"`, optional, func(t *taskDraft, v value) { t.shared.FrequencyHz = v.tuning() }},
	{"span", `"200 kHz"`, optional, func(t *taskDraft, v value) { t.shared.SpanHz = v.width() }},
	{"frequencies", `["121.5 MHz", "243 MHz"]`, optional, (*taskDraft).readFrequencies},
	{"channels", `[{name = "tower", frequency = "118.1 MHz"}]`, optional, (*taskDraft).readChannels},
	{"ifbw", `"120 kHz"`, optional, func(t *taskDraft, v value) { t.shared.IFBWHz = v.width() }},
	{"rbw", `"30 kHz"`, optional, func(t *taskDraft, v value) { t.shared.RBWHz = v.width() }},
	{"dfbw", `"15 kHz"`, optional, func(t *taskDraft, v value) { t.shared.DFBWHz = v.width() }},
	{"df_mode", `"continuous"`, optional, func(t *taskDraft, v value) { t.shared.DFMode = v.word(dfModes) }},
	{"integration", `"100ms"`, optional, func(t *taskDraft, v value) { t.shared.Integration = v.duration() }},
	{"demodulation", `"FM"`, optional, func(t *taskDraft, v value) { t.shared.Demodulation = v.word(demodulations) }},
	{"attenuation", `"10 dB"`, optional, func(t *taskDraft, v value) { t.shared.AttenuationDB = v.decibels(0, 120, "auto", "db") }},
	{"squelch", `"20 dBuV"`, optional, func(t *taskDraft, v value) {
		t.shared.SquelchDB = v.decibels(-50, 150, "off", "dbuv", "dbµv", "dbμv")
	}},
	{"audio", "true", optional, func(t *taskDraft, v value) { t.shared.Audio = v.flag() }},
	{"modulation", "true", optional, func(t *taskDraft, v value) { t.shared.Modulation = v.flag() }},
	{"detector", `"peak"`, optional, func(t *taskDraft, v value) { t.shared.Detector = v.word(detectors) }},
	{"polarization", `"vertical"`, optional, func(t *taskDraft, v value) { t.shared.Polarization = v.word(polarizations) }},
	{"interval", `"15m"`, optional, func(t *taskDraft, v value) { t.Schedule.Interval = v.duration() }},
	{"duration", `"30s"`, optional, func(t *taskDraft, v value) { t.Schedule.Duration = v.duration() }},
	{"hours", `"08:00-20:00"`, optional, (*taskDraft).readHours},
	{"from", `"2027-05-01"`, optional, func(t *taskDraft, v value) { t.from = v.moment() }},
	{"until", `"2027-05-31"`, optional, func(t *taskDraft, v value) { t.until = v.moment() }},
	{"threshold", `"20 dBuV"`, optional, func(t *taskDraft, v value) { t.Threshold = parsed(v, "text", ParseThreshold) }},
	{"plan", `"FM broadcasting"`, optional, func(t *taskDraft, v value) {
		for _, item := range v.each() {
			t.planNames = append(t.planNames, item.name())
		}
	}},
	{"upload", `"max-hold"`, optional, (*taskDraft).readUpload},
	{"upload_every", `"10s"`, optional, func(t *taskDraft, v value) { t.Statistics.UploadEvery = v.duration() }},
	{"service", `"broadcasting"`, optional, func(t *taskDraft, v value) { t.Service = v.string() }},
	{"priority", "0", optional, func(t *taskDraft, v value) { t.shared.Priority = v.integer(0, maxPriority) }},
	{tagsKey, `{campaign = "spring"}`, optional, (*taskDraft).readTags},
}}

var detectors = map[string]string{
	"peak": "peak", "pk": "peak", "pos": "peak", "positive": "peak", "pospeak": "peak", "positivepeak": "peak", "maxpeak": "peak",
	"average": "average", "avg": "average", "aver": "average", "ave": "average", "av": "average",
	"rms":    "rms",
	"sample": "sample", "samp": "sample", "smp": "sample",
	"quasipeak": "quasi-peak", "qp": "quasi-peak", "qpk": "quasi-peak", "qpeak": "quasi-peak",
}

var polarizations = map[string]string{
	"horizontal": "horizontal", "h": "horizontal", "hor": "horizontal", "horiz": "horizontal",
	"vertical": "vertical", "v": "vertical", "ver": "vertical", "vert": "vertical",
	"circular": "circular", "c": "circular", "circ": "circular",
}

func functions() map[string]string {
	spellings := map[string]string{}
	for _, function := range frame.Functions {
		spellings[squeeze(string(function))] = string(function)
	}
	return spellings
}

func (s *stationDraft) readTasks(v value) {
	for _, n := range v.tables(taskSchema.header) {
		draft := &taskDraft{}
		draft.fields = taskSchema.read(v.reader, n, draft)
		s.tasks = append(s.tasks, draft)
	}
}

func (t *taskDraft) readTags(v value) {
	tags := v.table("[task.tags]").items
	if len(tags) > maxTags {
		v.add(v.place, "there are %d tags; keep at most %d", len(tags), maxTags)
		return
	}
	t.Tags = make(map[string]string, len(tags))
	for _, tag := range tags {
		switch err := frame.CheckName(tag.key); {
		case err != nil:
			v.add(tag.place, "a tag's name: %v", err)
		case tag.kind == boolean:
			t.Tags[tag.key] = tag.text
		default:
			t.Tags[tag.key] = value{v.reader, tag}.string()
		}
	}
}

func (s *stationDraft) finishTasks(r *reader, receivers map[string]*receiverDraft) {
	lines := map[string]int{}
	for _, t := range s.tasks {
		if r.full() {
			return
		}
		r.uniqueName(t.fields, t.Name, lines)
		if t.disabled {
			s.Disabled = append(s.Disabled, t.Name)
			continue
		}
		var receiver *receiverDraft
		seeksReceiver := t.fields.pushed && t.fields.lacks("receiver") && len(s.receivers) > 1
		if !seeksReceiver {
			receiver = s.receiverOf(r, t, receivers)
		}
		if receiver != nil && receiver.ReadsFiles() {
			s.finishFollowed(r, t, receiver)
			continue
		}
		if t.fields.lacks("function") {
			r.missing(t.fields, taskHeader, "function", knownKeys["function"].example)
		}
		t.checkFunctionKeys(r)
		t.finishSchedule(r, s.zone)
		t.finishUpload(r)
		t.finishStatistics(r, s.bands, s.watched)
		t.shared.Station, t.shared.Center = s.Station, s.Center
		// A driver is asked only about a task that is otherwise right, and refuses it once.
		ask := receiver != nil && receiver.driver != nil && s.Station != ""
		for _, segment := range t.ranges(r) {
			part := t.shared
			part.StartHz, part.StopHz, part.StepHz = segment.start, segment.stop, segment.step
			t.Parts = append(t.Parts, part)
			if !ask || !t.fields.sound() {
				continue
			}
			if err := receiver.driver.Check(part); err != nil {
				r.add(segment.fields.place, "task %s cannot run on %s: %s", quote(t.Name), quote(t.Receiver), receiver.withoutPassword(err))
				ask = false
			}
		}
		if seeksReceiver && t.fields.sound() && len(t.Parts) > 0 {
			s.fitReceiver(r, t)
		}
		s.Tasks = append(s.Tasks, t.Task)
	}
}

// fitReceiver gives a pushed task the only instrument that can run it.
func (s *stationDraft) fitReceiver(r *reader, t *taskDraft) {
	var fitting []*receiverDraft
	var refusals []string
	for _, receiver := range s.receivers {
		if err := receiver.canRun(t.Parts); err == nil {
			fitting = append(fitting, receiver)
		} else {
			refusals = append(refusals, quote(receiver.Name)+": "+receiver.withoutPassword(err))
		}
	}
	switch len(fitting) {
	case 0:
		r.add(t.fields.place, "no receiver can run task %s: %s", quote(t.Name), strings.Join(refusals[:min(len(refusals), maxNamesShown)], "; "))
	case 1:
		t.Receiver = fitting[0].Name
	default:
		r.add(t.fields.place, "several receivers can run task %s; add receiver = %s", quote(t.Name), namesOf(fitting))
	}
}

func (d *receiverDraft) canRun(parts []drivers.Task) (err error) {
	if d.ReadsFiles() {
		return errors.New("it reads files")
	}
	for i := 0; d.driver != nil && err == nil && i < len(parts); i++ {
		err = d.driver.Check(parts[i])
	}
	return err
}

// receiverOf settles which receiver a task runs on. It returns nil after a mistake.
func (s *stationDraft) receiverOf(r *reader, t *taskDraft, receivers map[string]*receiverDraft) *receiverDraft {
	f := t.fields
	if f.lacks("receiver") && len(s.receivers) == 1 {
		t.Receiver = s.receivers[0].Name
	}
	receiver := receivers[t.Receiver]
	switch {
	case receiver != nil || s.receiversInDoubt:
	case len(s.receivers) == 0:
		r.add(f.place, "there is no receiver to run this task; add a [[receiver]] with a name and an address")
	case f.has("receiver"):
		r.add(f.at("receiver"), "there is no receiver %s; use %s", quote(t.Receiver), namesOf(s.receivers))
	case f.lacks("receiver"):
		r.add(f.place, "this [[task]] does not say which receiver runs it; add receiver = %s", namesOf(s.receivers))
	}
	return receiver
}

func namesOf(receivers []*receiverDraft) string {
	var names []string
	for _, receiver := range receivers[:min(len(receivers), maxNamesShown)] {
		names = append(names, quote(receiver.Name))
	}
	if len(receivers) > maxNamesShown {
		names = append(names, "another receiver's name")
	}
	return strings.Join(names, " or ")
}
