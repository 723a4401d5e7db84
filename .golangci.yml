version: "2"
run:
  build-tags: [integration]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, intrange, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      # Progress and results go to the terminal; a failure there has nowhere to be reported.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
issues:
  max-same-issues: 0
