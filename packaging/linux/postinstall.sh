#!/bin/sh
# After an install or an upgrade. No package owns the folders made here, so no removal or purge deletes them.
set -e
name=@NAME@

getent group $name >/dev/null || groupadd --system $name
getent passwd $name >/dev/null ||
  useradd --system --gid $name --home-dir /var/lib/$name --no-create-home --shell /usr/sbin/nologin $name

folders=/var/lib/$name
next="sudo systemctl start rfcenter"
if [ $name = rfgate ]; then
  folders="$folders /etc/rfgate"
  next="sudo rfgate init --station ID"
  for group in dialout uucp; do
    if getent group $group >/dev/null; then usermod --append --groups $group $name; fi
  done
fi
for folder in $folders; do
  [ -d "$folder" ] || mkdir -m 0700 "$folder"
  # A folder that root has used by hand passes to the service.
  [ "$(stat -L -c %U "$folder")" = $name ] || chown -hR $name:$name "$folder/"
done

# dpkg gives the version before, and rpm the number of versions now installed.
case "$1:${2-}" in
configure: | 1:)
  if command -v systemctl >/dev/null; then systemctl --quiet enable $name.service || true; fi
  echo "$name is installed, and starts at the next boot. Next: $next"
  ;;
esac
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || true
  systemctl try-restart $name.service || true
fi
