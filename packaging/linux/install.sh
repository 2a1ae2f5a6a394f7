#!/bin/sh
# Installs, upgrades or removes the program that is beside this script: [PREFIX=/usr/local] [DESTDIR=] install.sh [uninstall]
# Run by root, with no DESTDIR and a PREFIX where systemd looks, it also sets up the user and the service.
set -eu
name=@NAME@
prefix=${PREFIX:-/usr/local}
prefix=${prefix%/}
case $prefix in /*) ;; *) prefix=$PWD/$prefix ;; esac
case ${DESTDIR:=} in /* | '') ;; *) DESTDIR=$PWD/$DESTDIR ;; esac
root=$DESTDIR$prefix
unit=$root/lib/systemd/system/$name.service
cd "$(dirname "$0")"
umask 022

hook() {
  case "$(id -u):$DESTDIR:$prefix" in 0::/usr | 0::/usr/local) sh "hooks/$1.sh" "$2" ;; esac
}

case "${1-install}" in
install)
  versions=1
  [ ! -e "$unit" ] || versions=2
  find bin lib share -type f | while read -r file; do
    mode=644
    [ "$file" != bin/$name ] || mode=755
    mkdir -p "$root/${file%/*}"
    install -m $mode "$file" "$root/$file"
  done
  sed -i "s|/usr/bin/$name|$prefix/bin/$name|; s|/usr/share/|$prefix/share/|" "$unit"
  hook postinstall $versions
  ;;
uninstall)
  hook preremove 0
  rm -rf "$root/bin/$name" "$root/share/doc/$name"
  find lib share -type f | while read -r file; do rm -f "$root/$file"; done
  ;;
*)
  echo "usage: $0 [uninstall]" >&2
  exit 2
  ;;
esac
