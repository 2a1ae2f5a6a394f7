#!/usr/bin/env bash
# Runs a real HBase on loopback, for trials and tests. See docs/hbase.md.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${HBASE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rfgate/hbase}
ready_seconds=240 # a start takes 10 to 20 s on an idle machine
stop_seconds=10   # then it is killed, which loses nothing; a stop can stall on its own ZooKeeper
port_tries=5

usage() {
	cat >&2 <<'EOF'
usage: hbase.sh run [DIR]        run HBase until interrupted, keeping its data in DIR
       hbase.sh with COMMAND...  run COMMAND with a fresh HBase at $RFGATE_TEST_HBASE
Within COMMAND, "$RFGATE_TEST_HBASE_CONTROL" kill and ... start crash and restart it.

HBASE_PORT   ZooKeeper's port for "run" (default 2181)
HBASE_CACHE  where the jars are kept (default ~/.cache/rfgate/hbase)
EOF
	exit 2
}

say() { echo "hbase: $*" >&2; }
die() { say "$@"; exit 1; }

# HBase 2.6 fails on newer Javas with "getSubject is not supported".
find_java() {
	for java in "${JAVA_HOME:-}/bin/java" "$(command -v java || true)" /usr/lib/jvm/*/bin/java; do
		if [[ -x $java && $("$java" -version 2>&1) == *'version "17'* ]]; then return; fi
	done
	die "found no Java 17 in JAVA_HOME, PATH or /usr/lib/jvm; install it (apt install openjdk-17-jre-headless) or set JAVA_HOME"
}

# The folder is named after pom.xml, and appears only once it is whole.
fetch_jars() {
	lib=$cache/lib-$(cksum <"$here/pom.xml" | cut -d' ' -f1)
	if [[ -d $lib/jars ]]; then return; fi
	command -v mvn >/dev/null || die "Maven is needed once, to fetch HBase; install it (apt install maven)"
	say "fetching HBase (about 120 MB, once) into $lib"
	mkdir -p "$lib"
	local partial
	partial=$(mktemp -d "$lib/partial.XXXXXX")
	if ! mvn -B -q -f "$here/pom.xml" org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies \
		-DincludeScope=runtime -DoutputDirectory="$partial/jars" >&2; then
		rm -rf "$partial"
		die "Maven could not fetch HBase; check the network, or the mirror in ~/.m2/settings.xml"
	fi
	mv "$partial/jars" "$lib/" 2>/dev/null || [[ -d $lib/jars ]] # another run may have won
	rm -rf "$partial"
}

# Looks at the command too, since a pid file outlives a crash and pids are reused.
running() {
	[[ -f $dir/hbase.pid ]] && [[ $(ps -ww -o args= -p "$(<"$dir/hbase.pid")") == *"-Drfgate.dir=$dir "* ]]
}

stop() {
	local deadline=$((SECONDS + stop_seconds))
	if running; then kill "-$1" "$(<"$dir/hbase.pid")" || true; fi
	while running; do
		if ((SECONDS >= deadline)); then kill -KILL "$(<"$dir/hbase.pid")" || true; fi
		sleep 0.1
	done
}

# Returns once HBase is ready, or with 1 if its port is taken.
start() {
	if running; then die "an HBase is already running in $dir, as process $(<"$dir/hbase.pid")"; fi
	: >"$dir/hbase.log"
	"$java" -Xmx4g --add-opens java.base/java.nio=ALL-UNNAMED --add-opens java.base/sun.nio.ch=ALL-UNNAMED \
		--add-opens java.base/java.lang=ALL-UNNAMED --add-exports java.base/jdk.internal.misc=ALL-UNNAMED \
		-Drfgate.dir="$dir" -Drfgate.port="$port" -cp "$here/conf:$lib/jars/*" \
		org.apache.hadoop.hbase.master.HMaster --localRegionServers=2 start </dev/null >>"$dir/hbase.log" 2>&1 &
	pid=$!
	disown
	echo "$pid" >"$dir/hbase.pid"
	local deadline=$((SECONDS + ready_seconds))
	until grep -q 'Master has completed initialization' "$dir/hbase.log"; do
		sleep 0.2
		if grep -Eq 'Could not start ZK|BindException' "$dir/hbase.log"; then
			stop KILL
			return 1
		fi
		if ! running || ((SECONDS > deadline)); then
			tail -n 30 "$dir/hbase.log" >&2
			die "HBase did not start; above is the end of its log"
		fi
	done
}

url() { echo "hbase://127.0.0.1:$port/hbase"; }

run() {
	port=${HBASE_PORT:-2181}
	if ! [[ $port =~ ^[1-9][0-9]{0,4}$ ]] || ((port > 65535)); then die "HBASE_PORT is \"$port\"; it must be 1 to 65535"; fi
	dir=${1:-$cache/data}
	mkdir -p "$dir"
	dir=$(cd "$dir" && pwd -P)
	find_java
	fetch_jars
	trap 'if [[ -n ${pid:-} ]]; then stop TERM; fi' EXIT
	trap 'exit 0' INT TERM HUP
	say "starting, with its data and hbase.log in $dir"
	start || die "port $port is taken; stop what uses it, or set HBASE_PORT"
	say "ready; Ctrl-C stops it"
	url
	while running; do sleep 1; done
	die "HBase stopped; see $dir/hbase.log"
}

with() {
	find_java
	fetch_jars
	dir=$(mktemp -d "${TMPDIR:-/tmp}/rfgate-hbase.XXXXXX")
	trap 'stop KILL; rm -rf "$dir"' EXIT
	trap 'if [[ -n ${child:-} ]]; then kill "$child" 2>/dev/null || true; fi; exit 130' INT TERM HUP
	# Below the ports that the system hands out, so that it is still free for a restart.
	until port=$((20000 + RANDOM % 12000)) && start; do
		((--port_tries)) || die "found no free port"
	done
	export RFGATE_TEST_HBASE RFGATE_TEST_HBASE_CONTROL=$here/hbase.sh RFGATE_TEST_HBASE_DIR=$dir RFGATE_TEST_HBASE_PORT=$port
	RFGATE_TEST_HBASE=$(url)
	# In the background, since a shell holds its traps while a command is in the foreground.
	"$@" <&0 &
	child=$!
	wait "$child"
}

case ${1:-} in
run)
	(($# <= 2)) || usage
	run "${2:-}"
	;;
with)
	(($# >= 2)) || usage
	with "${@:2}"
	;;
kill | start)
	[[ -n ${RFGATE_TEST_HBASE_DIR:-} ]] || usage
	dir=$RFGATE_TEST_HBASE_DIR port=$RFGATE_TEST_HBASE_PORT
	if [[ $1 == kill ]]; then
		stop KILL
	else
		find_java
		fetch_jars
		start || die "port $port is taken"
	fi
	;;
*) usage ;;
esac
