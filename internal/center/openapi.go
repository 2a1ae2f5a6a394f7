package center

import (
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"
	"sync"
)

//go:embed openapi/*.json
var openAPIParts embed.FS

// openAPI is the API's description, which is kept as a file for each topic.
var openAPI = sync.OnceValues(func() (map[string]any, error) {
	whole := map[string]any{}
	names, err := fs.Glob(openAPIParts, "openapi/*.json")
	for i := 0; i < len(names) && err == nil; i++ {
		var part map[string]any
		text, _ := openAPIParts.ReadFile(names[i])
		err = json.Unmarshal(text, &part)
		mergeObjects(whole, part)
	}
	return whole, err
})

func mergeObjects(into, from map[string]any) {
	for key, value := range from {
		object, isObject := value.(map[string]any)
		if existing, both := into[key].(map[string]any); both && isObject {
			mergeObjects(existing, object)
		} else {
			into[key] = value
		}
	}
}

func describe(http.ResponseWriter, *http.Request) (any, error) { return openAPI() }
