version: "2"

run:
  build-tags: [services, e2e, conformance, chaos, proof, browser, gitops]

linters:
  default: standard
  disable:
    - govet # `make lint` runs go vet itself
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - gomoddirectives
    - gosec
    - intrange
    - makezero
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - nolintlint
    - revive
    - rowserrcheck
    - sloglint
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    gocognit:
      min-complexity: 30
    gosec:
      excludes:
        - G104 # errcheck's job
        - G115 # flags every integer conversion
        # Tranche opens the files, programs and addresses that its user names.
        - G204
        - G304
        - G702
        - G703
        - G704
        # Output is for other users and programs to read; the umask narrows it.
        - G301
        - G302
        - G306
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable: [require-error, float-compare]
  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
      # That module tests this checkout, and nobody imports it.
      - path: test/gitops/go\.mod$
        linters: [gomoddirectives]
      # Tests hold made-up passwords and seeded random numbers.
      - path: _test\.go$
        linters: [gosec]

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/tranche-dev/tranche]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
