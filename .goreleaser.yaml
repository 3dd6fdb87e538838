version: 2
project_name: claimdesk
builds:
  - main: ./cmd/claimdesk
    env: [CGO_ENABLED=0]
    # Go stamps the tag into the binary, for --version.
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s, -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin]
    goarch: [amd64, arm64]
archives:
  - files: [LICENSE, README.md, CHANGELOG.md, docs, deploy]
checksum:
  name_template: checksums.txt
changelog:
  disable: true
