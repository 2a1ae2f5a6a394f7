version: "2"
run:
  build-tags: [hbase, peers, mounts, databases, packages, browser]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    misspell:
      ignore-rules: [successed] # RMTP spells it so
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [rfgate]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
