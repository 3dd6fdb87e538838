version: "3"

# tools/env.sh puts the pinned tools on PATH. Set CLAIMDESK_TOOLS to keep them somewhere else.
env:
  CGO_ENABLED: "0"

tasks:
  default:
    cmd: task --list
    silent: true

  tools:
    desc: Install the linters and the real components (needs micromamba)
    cmd: bash tools/install.sh

  generate:
    desc: Generate Go code from the templ components
    cmd: go tool templ generate

  test:
    desc: Run the tests that need only Go and Git
    cmd: go test -vet=off {{.CLI_ARGS | default "./..."}}

  lint:
    desc: Check the Go code, the scripts' types, and that generated code is current
    cmds:
      - bash tools/install.sh lint
      - go tool templ generate -check
      - . tools/env.sh && tools/node_modules/.bin/tsc --checkJs --project tools
      - go vet ./...
      - . tools/env.sh && golangci-lint run ./...

  check:
    desc: Test and lint
    cmds:
      - task: test
      - task: lint

  e2e:
    desc: Run all tests, with real Gitea, PostgreSQL, kube-apiserver, Flux, Backstage and Chromium
    cmds:
      - bash tools/install.sh components
      - . tools/env.sh && go test -vet=off -tags e2e -timeout 30m {{.CLI_ARGS | default "./..."}}

  race:
    desc: Run the tests under the race detector (needs a C compiler)
    cmd: CGO_ENABLED=1 go test -vet=off -race -timeout 30m {{.CLI_ARGS | default "./..."}}

  bench:
    desc: Run the benchmarks, with the real kube-apiserver, Backstage and Chromium
    cmds:
      - bash tools/install.sh components
      - . tools/env.sh && go test -vet=off -tags e2e -p 1 -timeout 1h -run '^$' -bench . -skip Soak {{.CLI_ARGS | default "./..."}}

  soak:
    desc: Keep a server under mixed load for ten minutes, and print its memory
    cmd: go test -vet=off -tags e2e -timeout 20m -run '^$' -bench Soak ./e2e
