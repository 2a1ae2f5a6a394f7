#!/usr/bin/env bash
# Boots systemd on a throwaway overlay of this computer's root, with only a loopback network, until it is killed.
# Nothing that is installed or started in there reaches the computer. It needs root.
#   sandbox.sh EMPTY_FOLDER    prints the id of the process that "nsenter --all --root --wd --target" enters
set -euo pipefail
scratch=$1
root=$scratch/root

if [[ ${2-} != inside ]]; then
  group=$(findmnt -nt cgroup2 -o TARGET | head -1)$(sed -n 's/^0:://p' /proc/self/cgroup)/rfgate-sandbox-$$
  mkdir "$group"
  (
    echo $BASHPID >"$group/cgroup.procs"
    exec unshare --mount --net --pid --ipc --uts --cgroup --kill-child "$0" "$scratch" inside
  ) &
  trap 'kill -KILL $! 2>/dev/null || true' TERM INT
  wait $! 2>/dev/null || wait $! 2>/dev/null || true
  for _ in {1..100}; do
    find "$group" -depth -type d -delete 2>/dev/null && exit
    sleep 0.1
  done
  echo "$group is still in use" >&2
  exit 1
fi

read -r outer_pid _ </proc/self/stat
mount -t tmpfs tmpfs "$scratch"
mkdir "$root" "$scratch"/{changes,work}
mount -t overlay overlay -o "lowerdir=/,upperdir=$scratch/changes,workdir=$scratch/work" "$root"
cd "$root"
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
mount -t sysfs -o ro sysfs sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
for folder in dev run tmp; do mount -t tmpfs -o mode=755 tmpfs $folder; done
chmod 1777 tmp
cp -a /dev/{null,zero,full,random,urandom,tty} dev
mkdir dev/pts
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
ln -s /proc/self/fd dev/fd

# None of the computer's own services starts: only the journal does.
rm -rf etc/systemd/system {etc,lib,usr/lib}/systemd/system-generators {lib,usr/lib}/systemd/system/*.wants etc/fstab
mkdir etc/systemd/system
printf '[Unit]\nDefaultDependencies=no\nWants=systemd-journald.service\n' >etc/systemd/system/sysinit.target

mkdir .old
pivot_root . .old
umount --lazy .old
echo "$outer_pid"
exec env -i container=rfgate setpriv --bounding-set=-sys_time,-sys_boot,-sys_module,-sys_rawio,-syslog,-audit_control,-audit_read \
  /lib/systemd/systemd --unit=basic.target >/dev/null 2>&1
