package agent

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"rfgate/agent/config"
	"rfgate/internal/pages"
	"rfgate/internal/probe"
)

// pagePath begins the calls of the technician's page. They take no token, and so may do no more than a push may.
const pagePath = "/page/"

// page answers the technician's page.
type page struct {
	*agent
	// key keeps the file's version from being a way to test guesses at its passwords.
	key []byte
	// busy is held by a test or a save, so that no task starts on an instrument under test.
	busy chan struct{}
}

// pageAnswer has mistakes if the call was refused.
type pageAnswer struct {
	Result   any                 `json:"result"`
	Mistakes []config.KeyMistake `json:"mistakes,omitempty"`
	// Stale means that station.toml is no longer the version that the call named.
	Stale bool `json:"stale,omitempty"`
}

// keyMistakes are several mistakes as one error.
type keyMistakes []config.KeyMistake

func (m keyMistakes) Error() string { return m[0].Text }

func pageURL(listen string) string { return "http://" + listen + "/" }

// servePage adds the page. Each call holds inUse, so that the agent stops only once a tested instrument is put back.
func (a *agent) servePage(mux *http.ServeMux, inUse *sync.RWMutex) {
	p := &page{agent: a, key: []byte(rand.Text()), busy: make(chan struct{}, 1)}
	pages.Station(mux)
	for name, call := range map[string]func(*http.Request) (any, error){
		"status": pageCall(p.state), "file": pageCall(p.file), "ports": pageCall(listPorts), "watch": pageCall(p.watch),
		"test": pageCall(p.test), "save": pageCall(p.save),
		"pause": func(r *http.Request) (any, error) { return nil, a.handlePause(nil, r) },
	} {
		mux.HandleFunc("POST "+pagePath+name, func(w http.ResponseWriter, r *http.Request) {
			// No form can send this type, even in a browser too old to say where a request comes from.
			if r.Header.Get("Content-Type") != "application/json" {
				http.Error(w, "send application/json", http.StatusUnsupportedMediaType)
				return
			} else if !inUse.TryRLock() {
				panic(http.ErrAbortHandler)
			}
			defer inUse.RUnlock()
			r.Body = http.MaxBytesReader(w, r.Body, config.MaxFileBytes)
			result, err := call(r)
			_ = reply(w, pageAnswer{result, mistakesOf(err), errors.Is(err, config.ErrChanged)}, nil)
		})
	}
}

func pageCall[Request any](call func(context.Context, Request) (any, error)) func(*http.Request) (any, error) {
	return func(r *http.Request) (any, error) {
		var request Request
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			return nil, fmt.Errorf("the request cannot be read: %w; load the page again", err)
		}
		return call(r.Context(), request)
	}
}

func mistakesOf(err error) []config.KeyMistake {
	if many, is := errors.AsType[keyMistakes](err); is {
		return many
	} else if one, is := errors.AsType[config.KeyMistake](err); is {
		return []config.KeyMistake{one}
	} else if err != nil {
		return []config.KeyMistake{{Text: err.Error()}}
	}
	return nil
}

func (p *page) versionOf(text []byte) string {
	digest := hmac.New(sha256.New, p.key)
	digest.Write(text)
	return hex.EncodeToString(digest.Sum(nil))
}

func (p *page) state(context.Context, struct{}) (any, error) {
	text, _ := config.Read(p.config.Path) // the call for the file says why not
	return struct {
		Status
		Now         time.Time `json:"now"`
		FileVersion string    `json:"file_version"`
		// Unapplied means that station.toml is not as it was last read.
		Unapplied bool `json:"unapplied"`
	}{p.status(), p.recorder.now(), p.versionOf(text), !bytes.Equal(text, p.current().Text)}, nil
}

// readValid returns station.toml, unless it is one that could not be reloaded.
func (p *page) readValid() ([]byte, error) {
	text, err := config.Read(p.config.Path)
	if err == nil {
		_, err = p.live.CheckLocal(text)
	}
	return text, err
}

func (p *page) file(context.Context, struct{}) (any, error) {
	text, err := p.readValid()
	if err != nil {
		return nil, err
	}
	receivers, receiversErr := config.Entries(text, config.ReceiverTable)
	tasks, tasksErr := config.Entries(text, config.TaskTable)
	return map[string]any{"path": p.config.Path, "version": p.versionOf(text), "receiver": receivers, "task": tasks}, cmp.Or(receiversErr, tasksErr)
}

func listPorts(context.Context, struct{}) (any, error) {
	ports, stable, err := probe.Ports()
	list := []map[string]string{}
	for _, port := range ports {
		list = append(list, map[string]string{"name": port.Name, "product": port.Product, "address": "serial://" + cmp.Or(stable[port.Name], port.Name)})
	}
	return list, err
}
