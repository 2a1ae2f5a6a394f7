package center

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestTheDescriptionListsEveryRoute(t *testing.T) {
	var description struct{ Paths map[string]map[string]any }
	whole, err := openAPI()
	text, _ := json.Marshal(whole)
	if err := errors.Join(err, json.Unmarshal(text, &description)); err != nil {
		t.Fatal(err)
	}
	var described []string
	for path, methods := range description.Paths {
		delete(methods, "parameters")
		for method := range methods {
			described = append(described, strings.ToUpper(method)+" "+path)
		}
	}
	slices.Sort(described)
	if served := slices.Sorted(maps.Keys(new(Center).handlers())); !slices.Equal(described, served) {
		t.Errorf("openapi.json has\n%q\nand the center serves\n%q", described, served)
	}
}
