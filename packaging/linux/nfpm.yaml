# packaging/dist.sh runs nfpm in a staged tree, with these variables set.
name: ${NAME}
arch: ${ARCH}
version: ${VERSION}
version_schema: none
section: hamradio
maintainer: The rfgate project
description: ${DESCRIPTION}
umask: 0o022
contents:
  - {src: bin/*, dst: /usr/bin/, file_info: {mode: 0755}}
  - {src: lib/systemd/system/*, dst: /usr/lib/systemd/system/}
  - {src: 'share/doc/${NAME}', dst: '/usr/share/doc/${NAME}', type: tree, expand: true}
  - {src: share/bash-completion/completions/*, dst: /usr/share/bash-completion/completions/}
  - {src: share/fish/vendor_completions.d/*, dst: /usr/share/fish/vendor_completions.d/}
  - {src: share/zsh/site-functions/*, dst: /usr/share/zsh/vendor-completions/, packager: deb}
  - {src: share/zsh/site-functions/*, dst: /usr/share/zsh/site-functions/, packager: rpm}
scripts:
  postinstall: hooks/postinstall.sh
  preremove: hooks/preremove.sh
overrides:
  deb:
    depends: [passwd]
  rpm:
    depends: [/usr/sbin/useradd]
