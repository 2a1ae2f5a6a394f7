package center_test

import (
	"bytes"
	"encoding/json"
	"image/png"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rfgate/internal/api"
	"rfgate/internal/center/centertest"
	"rfgate/internal/frame"
	"rfgate/internal/query/querytest"
	"rfgate/internal/stats"
	"rfgate/internal/testkit"
)

// withStatistics has two hours of stations a and b, whose 4 bins are 25% and 75% busy.
func withStatistics(t *testing.T) *centertest.Center {
	c, from, options := centertest.New(t), time.Date(2027, 1, 10, 0, 0, 0, 0, time.UTC), querytest.Fixed
	options.Watched = []stats.Channel{{Name: "=calling", FrequencyHz: 88e6}}
	frames := []frame.Frame{querytest.Position(t, "a", from, 30.5, 104), testkit.GapFrames(t, "a")(frame.Gap{From: from, To: from.Add(time.Minute), Reason: "full", Detail: "two\nlines"})}
	for station, busy := range map[string]int{"a": 1, "b": 3} {
		run := querytest.Run{Station: station, Task: "fm", From: from, For: 2 * time.Hour, Every: 10 * time.Second, Bins: 4, Busy: querytest.Always(busy)}
		frames = append(frames, querytest.Statistics(t, options, run.Sweeps(t))...)
	}
	testkit.Must(t, c.Admin.Call(t.Context(), api.ImportPath, frame.EncodeBatch(frames), new(api.Receipt)))
	return c
}

// askFor returns an answer, followed by its notes.
func askFor(t *testing.T, client *api.Client, question string) (string, error) {
	u, err := url.Parse("/v1/" + question)
	testkit.Must(t, err)
	var answer bytes.Buffer
	notes, err := client.Ask(t.Context(), u.Path, u.Query(), nil, &answer)
	return answer.String() + strings.Join(notes, "\n"), err
}

func TestStatisticsInEachFormat(t *testing.T) {
	c := withStatistics(t)
	for question, words := range map[string]string{
		"occupancy?station=a&station=b&by=day":                                  `"mean_of":["a","b"],"sweeps":1440,"band":0.5`,
		"occupancy?station=a&station=b&by=hour&format=table":                    "Busy hour of mean of 2, 88 MHz to 88.075 MHz, fixed: 50.0% from 2027-01-10 00:00 UTC",
		"occupancy?station=a&zone=Asia/Kathmandu&from=2027-01-10+07:30&band=fm": `{"from":"2027-01-10T07:30:00+05:45"`,
		"occupancy?station=a&zone=Asia/Kathmandu&format=csv&channels=true":      "\r\n2027-01-10 05:45:00,5.75,2027-01-10 06:00:00,5.75,a,fm,88000000,,1,40,40,40,dBuV,20,fixed,90,0\r\n",
		"occupancy?station=a&station=c":                                         "Nothing matches for 1 of the stations: c.",
		"occupancy?station=c":                                                   "when a 15-minute window ends",
		"occupancy?station=a&min=88&max=108":                                    "none for those frequencies",
		"occupancy?station=a&recompute=true":                                    "no raw sweeps",
		"report?month=2027-01&format=table":                                     "b FM 75.0% 71.7-78.0% 2027-01-10 00:00 UTC 75.0% 0.3% 0.5% 20.0 dBuV, fixed",
		"report?month=2027-02":                                                  `"occupancy":null`,
		"watched?station=a&by=all&format=csv":                                   ",88000000,'=calling,1,",
		"distribution?station=b&format=table":                                   "b fm 88.075 MHz 88.075 MHz 720 10.",
		"gaps?station=a&format=table":                                           "full two lines",
		"positions?station=a":                                                   `"latitude":30.5,"longitude":104}`,
		"stations?near=30,104&within=60km&format=table":                         "a 30.5 104 2027-01-10 00:00 UTC 55.598",
		"stations?near=30,104&within=50km":                                      "in that area",
	} {
		answer, err := askFor(t, c.Admin, question)
		if err != nil || !strings.Contains(answer, words) && !strings.Contains(strings.Join(strings.Fields(answer), " "), words) {
			t.Errorf("%s: %v, and no %q in\n%s", question, err, words, answer)
		}
	}
	chart, err := askFor(t, c.Admin, "occupancy?station=a&station=b&format=png")
	testkit.Must(t, err)
	_, err = png.Decode(strings.NewReader(chart))
	testkit.Must(t, err)
}

func TestBadQuestionsNameTheCause(t *testing.T) {
	c := centertest.New(t)
	for question, words := range map[string]string{
		"occupancy":                                  "name a station",
		"occupancy?station=a&by=week":                `by cannot be "week"`,
		"occupancy?station=a&by=day&by=hour":         "give it once",
		"occupancy?station=a&zone=Mars":              "not a time zone",
		"occupancy?station=a&from=1h&to=2h":          "from must be before to",
		"occupancy?station=a&min=2GHz&max=1GHz":      "check their units",
		"occupancy?station=a&band=TV":                `no band "TV"`,
		"occupancy?station=a&band=FM&min=1":          "its own range",
		"occupancy?station=a&threshold=20dBuV":       "add recompute",
		"occupancy?station=a&recompute=true&plan=TV": `no band "TV"`,
		"occupancy?station=a&format=png":             "nothing to draw",
		"gaps?station=a&format=png":                  `format cannot be "png"`,
		"report?month=2027-13":                       "not a month",
		"stations?within=50km":                       "add near",
		"stations?near=104,30":                       "LATITUDE,LONGITUDE",
		"stations?near=30,104&within=50":             "with its unit",
		"stations?box=31,104,30,105":                 "south is above north",
	} {
		_, err := askFor(t, c.Admin, question)
		t.Run(question, func(t *testing.T) { wantRefusal(t, err, http.StatusBadRequest, words) })
	}
	testkit.Must(t, os.WriteFile(filepath.Join(c.Options.DataDir, "bands.toml"), []byte("[[band]]\nname = \"TV\"\nstart = \"soon\"\nstop = \"1 GHz\"\n"), 0o600))
	c.Stop()
	c.Start()
	_, err := askFor(t, c.Admin, "report?month=2027-01")
	wantRefusal(t, err, http.StatusBadRequest, "bands.toml:3")
}

func TestQuestionsNeedTheAdminAndTakeTheDescribedParameters(t *testing.T) {
	type parameter struct {
		Name string
		Ref  string `json:"$ref"`
	}
	var description struct {
		Paths map[string]struct {
			Parameters []parameter
			Get        struct{ Parameters []parameter }
		}
		Components struct{ Parameters map[string]parameter }
	}
	c := centertest.New(t)
	text, err := askFor(t, c.Admin, "openapi.json")
	testkit.Must(t, err)
	testkit.Must(t, json.Unmarshal([]byte(text), &description))
	station := join(t, c)
	for _, name := range []string{"occupancy", "report", "distribution", "watched", "gaps", "positions", "stations", "frames"} {
		_, err := askFor(t, station, name)
		wantRefusal(t, err, http.StatusForbidden, "only send")
		_, err = askFor(t, c.Admin, name+"?colour=red")
		wantRefusal(t, err, http.StatusBadRequest, `no parameter "colour"`)
		_, taken, _ := strings.Cut(strings.TrimSuffix(err.Error(), "]"), "[")
		described, path := map[string]bool{}, description.Paths["/v1/"+name]
		for _, p := range append(path.Parameters, path.Get.Parameters...) {
			described[p.Name+description.Components.Parameters[filepath.Base(p.Ref)].Name] = true
		}
		for _, p := range strings.Fields(taken) {
			if !described[p] {
				t.Errorf("%s takes %s, which is not described", name, p)
			}
			delete(described, p)
		}
		if len(described) > 0 {
			t.Errorf("%s does not take %v", name, described)
		}
	}
}

func TestOccupancyThatBreaksOffIsAnError(t *testing.T) {
	c := centertest.New(t)
	run := querytest.Run{Station: "a", Task: "fm", From: time.UnixMilli(testkit.Epoch), For: time.Hour, Every: time.Minute, Bins: 1000, Busy: querytest.Always(1)}
	rows := querytest.Statistics(t, querytest.Fixed, run.Sweeps(t))
	var err error
	rows[3].Data, err = (&frame.Content{Statistics: []byte{1}}).Append(nil, &rows[3].Meta.Settings)
	testkit.Must(t, err)
	testkit.Must(t, c.Admin.Call(t.Context(), api.ImportPath, frame.EncodeBatch(rows), new(api.Receipt)))
	if answer, err := askFor(t, c.Admin, "occupancy?station=a"); strings.Count(answer, "\n") != 3 || err == nil || !strings.Contains(err.Error(), "incomplete: frame") {
		t.Errorf("%d lines, and %v", strings.Count(answer, "\n"), err)
	}
	_, err = askFor(t, c.Admin, "occupancy?station=a&by=all")
	wantRefusal(t, err, http.StatusServiceUnavailable, "of station a")
}

func TestUnsureAndRecomputedFiguresAreMarkedInEachFormat(t *testing.T) {
	c := centertest.New(t)
	run := querytest.Run{Station: "a", Task: "fm", From: time.Date(2027, 1, 10, 0, 0, 0, 0, time.UTC), For: time.Hour, Every: time.Minute, Bins: 4, Busy: querytest.Always(1)}
	sweeps, tooFewBins := run.Sweeps(t), stats.Options{Threshold: stats.Threshold{Rule: stats.Textbook}}
	testkit.Must(t, c.Admin.Call(t.Context(), api.ImportPath, frame.EncodeBatch(append(querytest.Statistics(t, tooFewBins, sweeps), sweeps...)), new(api.Receipt)))
	for question, words := range map[string]string{
		"format=table":                            "textbook + 5 dB, 100.0% unsure: 25.0% from",
		"format=png":                              "cannot be told from a steady signal",
		"format=table&recompute=true":             "RECOMPUTED",
		"format=csv&recompute=true":               ",true\r\n",
		"format=csv&recompute=true&channels=true": ",recomputed\r\n",
	} {
		if answer, err := askFor(t, c.Admin, "occupancy?station=a&"+question); err != nil || !strings.Contains(answer, words) {
			t.Errorf("%s: %v, and no %q in %.600q", question, err, words, answer)
		}
	}
}
