version: "2"

run:
  build-tags: [e2e]
  tests: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: none
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errcheck
    - errorlint
    - gochecknoinits
    - gosec
    - govet
    - ineffassign
    - nilnesserr
    - nolintlint
    - rowserrcheck
    - staticcheck
    - unconvert
    - unused
    - usestdlibvars

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    gosec:
      excludes:
        - G104 # errcheck reports unchecked errors.
        - G304 # Operators name the files to read; requesters' paths go through files.CheckPath.
    depguard:
      rules:
        everywhere:
          list-mode: lax
          deny:
            - {pkg: github.com/stretchr/testify, desc: use plain testing and cmp.Diff}
            - {pkg: github.com/pkg/errors, desc: wrap with fmt.Errorf}
        schemas:
          list-mode: lax
          files: ["${base-path}/schemas/**", "!$test"]
          deny:
            - {pkg: github.com/claimdesk/claimdesk/portal, desc: &one-way "imports point one way: cmd, front doors, portal, then schemas, gitops and auth"}
            - {pkg: github.com/claimdesk/claimdesk/templates, desc: *one-way}
            - {pkg: github.com/claimdesk/claimdesk/gitops, desc: &apart "schemas, gitops and auth do not import each other"}
            - {pkg: github.com/claimdesk/claimdesk/auth, desc: *apart}
        gitops:
          list-mode: lax
          files: ["${base-path}/gitops/**", "!$test"]
          deny:
            - {pkg: github.com/claimdesk/claimdesk/portal, desc: *one-way}
            - {pkg: github.com/claimdesk/claimdesk/templates, desc: *one-way}
            - {pkg: github.com/claimdesk/claimdesk/schemas, desc: *apart}
            - {pkg: github.com/claimdesk/claimdesk/auth, desc: *apart}
        auth:
          list-mode: lax
          files: ["${base-path}/auth/**", "!$test"]
          deny:
            - {pkg: github.com/claimdesk/claimdesk/portal, desc: *one-way}
            - {pkg: github.com/claimdesk/claimdesk/templates, desc: *one-way}
            - {pkg: github.com/claimdesk/claimdesk/schemas, desc: *apart}
            - {pkg: github.com/claimdesk/claimdesk/gitops, desc: *apart}
        manifest:
          list-mode: lax
          files: ["${base-path}/manifest/**", "!$test"]
          deny:
            - {pkg: github.com/claimdesk/claimdesk, desc: manifest is below every other package}
        use-cases:
          list-mode: lax
          files:
            - ${base-path}/portal/*.go
            - ${base-path}/portal/config/**
            - ${base-path}/portal/policy/**
            - ${base-path}/portal/store/**
            - "!$test"
          deny:
            - {pkg: github.com/claimdesk/claimdesk/portal/web, desc: *one-way}
            - {pkg: github.com/claimdesk/claimdesk/portal/api, desc: *one-way}
            - {pkg: github.com/claimdesk/claimdesk/portal/backstage, desc: *one-way}
            - {pkg: github.com/claimdesk/claimdesk/templates, desc: *one-way}
            - {pkg: github.com/gin-gonic/gin, desc: gin stops at the front doors}

  exclusions:
    generated: lax
    presets: [std-error-handling]
    rules:
      # Tests and their servers run programs and hold made-up credentials on purpose.
      - path: (_test\.go$|^e2e/|^gitops/gittest/|^gitops/forge/forgetest/)
        linters: [gosec]
