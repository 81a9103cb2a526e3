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
    - depguard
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
    # The layers of docs/architecture.md.
    depguard:
      rules:
        leaves:
          list-mode: lax
          files: ["!$test", "${config-path}/avrorpc/**", "${config-path}/inode/**"]
          allow: [flumetail/avrorpc/]
          deny: &ours
            - {pkg: flumetail/, desc: imports go downward only}
        checkpoint:
          list-mode: lax
          files: ["!$test", "${config-path}/checkpoint/**"]
          allow: [flumetail/inode]
          deny: *ours
        tailer:
          list-mode: lax
          files: ["!$test", "${config-path}/tailer/**"]
          allow: [flumetail/inode, flumetail/checkpoint, flumetail/tailer]
          deny: *ours
        testkit:
          list-mode: lax
          files: ["!$test", "${config-path}/internal/testkit/**"]
          allow: [flumetail/internal/testkit]
          deny: *ours
        below-the-commands:
          list-mode: lax
          files: ["!$test", "${config-path}/internal/**"]
          deny:
            - {pkg: flumetail/internal/cmdline, desc: imports go downward only}
            - {pkg: flumetail/internal/service, desc: imports go downward only}
            - {pkg: flumetail/internal/agent, desc: imports go downward only}
        data-path:
          list-mode: lax
          files: ["!$test", "${config-path}/internal/{source,route,intercept,spool,sink,tlsconfig}/**"]
          deny:
            - {pkg: flumetail/internal/inspect, desc: imports go downward only}
            - {pkg: flumetail/internal/avroclient, desc: imports go downward only}
            - {pkg: flumetail/internal/statedir, desc: imports go downward only}
        shared:
          list-mode: lax
          files: ["!$test", "${config-path}/internal/{config,event,metrics,javaregex,javatime,charset,avrofile,throttle,suggest}/**"]
          allow:
            - flumetail/avrorpc
            - flumetail/internal/charset
            - flumetail/internal/javaregex
            - flumetail/internal/javatime
            - flumetail/internal/suggest
          deny: *ours
        prometheus:
          list-mode: lax
          files: ["!$test", "!**/internal/metrics/**"]
          deny:
            - {pkg: github.com/prometheus/, desc: count through internal/metrics}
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
