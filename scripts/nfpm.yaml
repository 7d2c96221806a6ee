# Used by package.sh, which fills dist/ first.
name: evt
version: ${VERSION}
arch: ${ARCH}
section: utils
priority: optional
# Debian requires an address, and the project has none; this one is reserved for that.
maintainer: evt maintainers <evt@example.invalid>
umask: 0o022
description: |-
  wait for long work; print only matches and one verdict
  evt watches a stream, a job, a repeated check or files, limits the size and
  rate of what it prints, and ends with a verdict that shows its cause.
contents:
  - {src: dist/stage/evt, dst: /usr/bin/evt}
  - {src: dist/evt.1.gz, dst: /usr/share/man/man1/evt.1.gz}
  - {src: dist/stage/completions/evt.bash, dst: /usr/share/bash-completion/completions/evt}
  - {src: dist/stage/completions/_evt, dst: /usr/share/zsh/vendor-completions/_evt}
  - {src: dist/stage/completions/evt.fish, dst: /usr/share/fish/vendor_completions.d/evt.fish}
  - {src: dist/stage/README.md, dst: /usr/share/doc/evt/README.md}
  - {src: dist/stage/SKILL.md, dst: /usr/share/doc/evt/SKILL.md}
  - {src: dist/changelog.gz, dst: /usr/share/doc/evt/changelog.gz}
  - {src: dist/stage/NOTICES, dst: /usr/share/doc/evt/copyright}
  - {src: scripts/lintian-overrides, dst: /usr/share/lintian/overrides/evt}
  - {src: dist/stage/docs/, dst: /usr/share/doc/evt/docs/}
  - {src: dist/stage/scripts, dst: /usr/share/doc/evt/scripts, type: tree}
