package config

import (
	"cmp"
	"strings"
)

// Source says where a setting in force was written. It never holds the value.
type Source struct {
	// Table is empty at the top level. Name is that of a receiver, task, band or watched frequency.
	Table string `json:"table,omitempty"`
	Name  string `json:"name,omitempty"`
	Key   string `json:"key"`
	// File is the path of station.toml, or the name of a push.
	File string `json:"file"`
	Line int    `json:"line"`
}

func sourcesOf(root *node) (sources []Source) {
	for _, item := range root.items {
		if item.kind != table && item.kind != list && item.key != "watch" {
			sources = append(sources, Source{Key: item.key, File: item.file, Line: item.line})
			continue
		}
		for _, n := range item.entries() {
			if n.kind == scalar {
				sources = append(sources, Source{item.key, strings.TrimSpace(n.text), "frequency", n.file, n.line})
			}
			for _, setting := range n.items {
				if implied := setting.kind == scalar && setting.typed == ""; setting.key != "name" && !implied {
					sources = append(sources, Source{item.key, cmp.Or(n.textOf("name"), n.textOf("frequency")), setting.key, setting.file, setting.line})
				}
			}
		}
	}
	return sources
}
