#!/usr/bin/env bash
# Lays built programs out for installing. The Makefile calls it.
#   dist.sh pack OS/ARCH BINARIES OUT    the packages and archives of one target; needs VERSION and NFPM
#   dist.sh install|uninstall BINARIES   on this computer; takes PREFIX and DESTDIR
set -euo pipefail
umask 022
packaging=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

declare -A descriptions=(
  [rfgate]="Agent that gets a radio monitoring station's measurements to its center"
  [rfcenter]="Center that stores and queries radio monitoring stations' measurements"
)

copy_docs() { # FOLDER
  install -D -m 644 -t "$1" "$packaging"/../docs/*.md "$packaging/../CHANGELOG.md"
  install -D -m 644 -t "$1/prometheus" "$packaging"/prometheus/*.yml
}

fill() { # TEMPLATE FILE
  mkdir -p "$(dirname "$2")"
  sed "s/@NAME@/$name/g" "$packaging/$1" >"$2"
}

# stage makes all of a Linux tree but its program.
stage() { # TREE
  mkdir -p "$1/bin"
  install -D -m 644 -t "$1/lib/systemd/system" "$packaging/linux/$name.service"
  copy_docs "$1/share/doc/$name"
  fill completion/bash "$1/share/bash-completion/completions/$name"
  fill completion/zsh "$1/share/zsh/site-functions/_$name"
  fill completion/fish "$1/share/fish/vendor_completions.d/$name.fish"
  fill linux/postinstall.sh "$1/hooks/postinstall.sh"
  fill linux/preremove.sh "$1/hooks/preremove.sh"
  fill linux/install.sh "$1/install.sh"
  chmod +x "$1/install.sh"
}

pack() { # OS/ARCH BINARIES OUT
  local os=${1%/*} arch=${1#*/} out
  out=$(realpath "$3")
  local folder=$name-$VERSION-$os-$arch
  local tree=$scratch/$folder
  if [[ $os == windows ]]; then
    copy_docs "$tree/docs"
    cp "$2/$name.exe" "$tree"
    (cd "$tree" && zip -qrX "$out/$folder.zip" .)
    return
  fi
  stage "$tree"
  install "$2/$name" "$tree/bin"
  tar -C "$scratch" --owner=0 --group=0 --numeric-owner -czf "$out/$folder.tar.gz" "$folder"
  # Built for ARMv6, which every Raspberry Pi runs, and named as armhf and armv7hl systems expect.
  [[ $arch != arm ]] || arch=arm7
  for packager in deb rpm; do
    # shellcheck disable=SC2086 # NFPM is a command with its arguments
    (cd "$tree" && NAME=$name ARCH=$arch DESCRIPTION=${descriptions[$name]} \
      $NFPM package --config "$packaging/linux/nfpm.yaml" --packager $packager --target "$out" >/dev/null)
  done
}

for name in ${PROGRAMS:-rfgate rfcenter}; do
  case $1 in
  pack) pack "${@:2}" ;;
  install | uninstall)
    stage "$scratch/$name"
    [[ $1 == uninstall ]] || install "$2/$name" "$scratch/$name/bin"
    "$scratch/$name/install.sh" "$1"
    ;;
  esac
done
