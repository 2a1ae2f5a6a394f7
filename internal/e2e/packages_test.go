//go:build packages

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"rfgate/agent"
	"rfgate/internal/testkit"
)

const checkout = "../.."

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", cmd.Args, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout))
}

func dist(t *testing.T, variables ...string) string {
	dir := t.TempDir()
	output(t, exec.Command("make", append([]string{"-C", checkout, "dist", "TARGETS=linux/" + runtime.GOARCH, "DIST=" + dir}, variables...)...))
	return dir
}

// computer is a throwaway root with its own systemd, in which a test is root.
type computer struct {
	t   *testing.T
	pid string
}

func newComputer(t *testing.T) computer {
	sandbox := launch(t, exec.Command(checkout+"/packaging/sandbox.sh", t.TempDir()))
	c := computer{t, sandbox.line()}
	t.Cleanup(func() {
		if t.Failed() {
			log, _ := c.command("journalctl --no-pager --lines 60").CombinedOutput()
			t.Logf("%s", log)
		}
		sandbox.stop()
	})
	c.until("systemctl is-active basic.target")
	return c
}

// command has the path that sudo gives, on which there is no Go.
func (c computer) command(script string) *exec.Cmd {
	cmd := exec.Command("nsenter", "--all", "--root", "--wd", "--target", c.pid, "bash", "-euo", "pipefail", "-c", "cd /tmp; "+script)
	cmd.Env = []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root"}
	return cmd
}

func (c computer) run(script string) string {
	c.t.Helper()
	return output(c.t, c.command(script))
}

func (c computer) want(script, want string) {
	c.t.Helper()
	if got := c.run(script); got != want {
		c.t.Errorf("%s: got %q, want %q", script, got, want)
	}
}

func (c computer) until(script string) {
	c.t.Helper()
	testkit.Eventually(c.t, script, func() bool { return c.command(script).Run() == nil })
}

func (c computer) bring(from, name string) {
	testkit.Must(c.t, os.CopyFS(filepath.Join("/proc", c.pid, "root/tmp", name), os.DirFS(from)))
}

func (c computer) status(command string) (s agent.Status) {
	testkit.Must(c.t, json.Unmarshal([]byte(c.run("rfgate "+command+" --json")), &s))
	return s
}

// measure follows the manual from installed programs to frames at the center, over TCP, a UDP stream and a serial port.
func (c computer) measure() {
	c.want("systemctl is-enabled rfgate rfcenter", "enabled\nenabled")
	c.want("systemd-analyze verify rfgate.service rfcenter.service 2>&1", "")
	c.want("systemctl start rfgate; systemctl show --value -p ActiveState rfgate", "inactive") // it has no configuration yet

	c.run(`echo 'OPTIONS=--listen 127.0.0.1:8751' >/etc/default/rfcenter; systemctl start rfcenter
		systemd-run rfgate sim rmtp; systemd-run rfgate sim eb200; rfgate init --station 51010001`)
	receivers := map[string]string{"tcp": "rmtp://127.0.0.1:5150", "udp": "scpi://127.0.0.1:5555?stream=udp", "serial": "serial:///dev/ttyUSB0"}
	for name, address := range receivers {
		c.run("cat >>/etc/rfgate/station.toml <<EOF" + strings.NewReplacer("rx1", name, `"fm"`, `"`+name+`"`).Replace(fmTask(address)) + "EOF")
	}
	c.until("rfcenter station add 51010001 >code")
	c.run(`rfgate check; rfgate join "$(cat code)"; chown root:root /etc/rfgate/station.toml; systemctl start rfgate`)
	c.until("rfgate status")

	// The adapter is plugged in once the agent runs, with the rights that udev gives one.
	c.run("systemd-run rfgate sim scpi --pty")
	c.until("chown root:dialout /dev/pts/0 && chmod 660 /dev/pts/0 && ln -s pts/0 /dev/ttyUSB0")
	for name := range receivers {
		c.until("rfcenter frames --station 51010001 --format json --task " + name + ` | grep -c '"levels":\[-\?[0-9]'`)
	}
	for _, name := range []string{"rfgate", "rfcenter"} {
		c.want(fmt.Sprintf("stat -c %%U /proc/$(systemctl show --value -p MainPID %s)", name), name)
	}
}

func (c computer) wantCompletion(prefix string) {
	for words, want := range map[string]string{"rfgate qu": "query queue", "rfgate queue export --rem": "--remove", "rfcenter station a": "add"} {
		c.want(fmt.Sprintf(`COMP_WORDS=(%s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); . %s/share/bash-completion/completions/$COMP_WORDS
			$(complete -p $COMP_WORDS | sed 's/.*-F //'); printf '%%s\n' "${COMPREPLY[@]}" | sort | xargs`, words, prefix), want)
	}
}

const keptFiles = "find /etc/rfgate /var/lib/rfgate /var/lib/rfcenter -type f | sort | xargs sha256sum"

func TestPackagesRunAndKeepTheData(t *testing.T) {
	t.Parallel()
	c := newComputer(t)
	c.bring(dist(t, "VERSION=1.0.0~rc1"), "old")
	c.bring(dist(t, "VERSION=1.0.0", "PROGRAMS=rfgate"), "new")
	c.run("cd old; sha256sum --check SHA256SUMS; dpkg -i *.deb")
	c.want("rfgate --version; rfcenter --version", "rfgate 1.0.0~rc1\nrfcenter 1.0.0~rc1")
	c.wantCompletion("/usr")
	c.measure()
	c.want("systemctl reload rfgate; rfgate status >/dev/null; systemctl show --value -p NRestarts rfgate", "0")

	c.run("systemctl stop rfcenter")
	testkit.Eventually(t, "frames are queued", func() bool { return c.status("status").Queued > 3 })
	before := c.status("status")
	c.run("dpkg -i new/*.deb")
	c.until("rfgate status")
	if after := c.status("status"); after.Version != "1.0.0" || after.Queued < before.Queued || after.Dropped > 0 {
		t.Errorf("the upgrade made %+v of %+v", after, before)
	}

	c.run("systemctl stop rfgate; rfgate queue verify; rfgate queue export /root/north.rfx")
	c.run("rfcenter backup /root/center.bak; find /var/lib/rfcenter -mindepth 1 -delete; rfcenter restore /root/center.bak")
	c.want("find /etc/rfgate /var/lib/rfgate ! -user rfgate; find /var/lib/rfcenter ! -user rfcenter", "")
	queued, files := c.status("queue stats"), c.run(keptFiles)
	c.run("dpkg --purge rfgate rfcenter; test ! -e /usr/bin/rfgate")
	c.want(keptFiles, files)

	// The rpms take over the same data. This root's rpm database lists nothing, hence --nodeps.
	c.want("rpm --query --package --queryformat '%{NAME} %{VERSION}' new/*.rpm", "rfgate 1.0.0")
	c.run("rpm --install --nodeps old/*.rpm; systemctl start rfgate rfcenter; rpm --upgrade --nodeps new/*.rpm; rpm --verify --nodeps rfgate rfcenter")
	testkit.Eventually(t, "the kept queue is delivered", func() bool {
		if c.command("rfgate status").Run() != nil {
			return false
		}
		s := c.status("status")
		return s.Version == "1.0.0" && s.Delivered >= queued.Accepted && s.Dropped == 0
	})
	c.want("rpm --erase rfgate rfcenter >/dev/null; systemctl show --value -p ActiveState rfgate", "inactive")
	c.run("test -s /etc/rfgate/station.toml -a -s /var/lib/rfgate/credential.json -a -s /var/lib/rfcenter/ca.key")

	c.run("tar -xf new/*.tar.gz; rfgate-1.0.0-*/install.sh; systemctl start rfgate")
	c.until("/usr/local/bin/rfgate status")
}

func TestPackageFreeInstallFromAClone(t *testing.T) {
	t.Parallel()
	repository, err := filepath.Abs(checkout)
	testkit.Must(t, err)
	clone := t.TempDir()
	output(t, exec.Command("git", "clone", "--quiet", "file://"+repository, clone))
	output(t, exec.Command("make", "-C", clone, "build"))

	c := newComputer(t)
	c.bring(clone, "clone")
	c.run("make -C clone install DESTDIR=/tmp/staged PREFIX=/opt/rf; test -x staged/opt/rf/bin/rfcenter")
	c.want("grep ^ExecStart= staged/opt/rf/lib/systemd/system/rfgate.service", "ExecStart=/opt/rf/bin/rfgate run --config /etc/rfgate/station.toml")
	c.run("make -C clone install")
	c.want("rfgate --version", "rfgate "+output(t, exec.Command(clone+"/packaging/version.sh")))
	c.wantCompletion("/usr/local")
	c.measure()
	c.run("make -C clone uninstall; test -s /etc/rfgate/station.toml -a -d /var/lib/rfgate/queue")
	c.want("find /usr/local/{bin,lib/systemd,share} /etc/systemd -name '*rfgate*' -o -name '*rfcenter*'", "")
}
