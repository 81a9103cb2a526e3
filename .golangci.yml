version: "2"

run:
  build-tags: [interop, bench, soak, deploy]

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - fatcontext
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - mirror
    - modernize
    - nilnesserr
    - nolintlint
    - predeclared
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      # End-to-end scenarios read best with the rig's words unqualified.
      - path: ^internal/(e2e|bench)/
        text: "dot.imports"

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [flumetail]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
