#!/bin/sh
# Before a removal. Through an upgrade the service runs on, until the new version restarts it.
set -e
name=@NAME@

case "$1" in
remove | 0)
  if [ -d /run/systemd/system ]; then systemctl stop $name.service || true; fi
  if command -v systemctl >/dev/null; then systemctl --quiet disable $name.service || true; fi
  echo "The user $name, its data in /var/lib/$name and its configuration are kept."
  ;;
esac
