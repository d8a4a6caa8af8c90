version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, nolintlint, revive, unconvert, unparam, usetesting, wastedassign]
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
  exclusions:
    rules:
      # An example that defers Close shows how programs are written.
      - path: example.*_test\.go
        linters: [errcheck]
        source: defer
formatters:
  enable: [gofmt]
