"""A made-up /proc and /sys, and commands that report on it when they are told to."""

import signal
import subprocess
import time
from pathlib import Path


class Tree:
    def __init__(self, root):
        self.root = root
        (root / "sys/block").mkdir(parents=True)
        (root / "sys/class/block").mkdir(parents=True)

    def write(self, path, text):
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def set(self, uptime, disks, cpu=(1, 0, 0, 1, 0, 0, 0, 0, 0, 0)):
        """`disks` has the counters of each "sda", "sda/sda1" or "cciss!c0d0"."""
        ticks = " ".join(map(str, cpu))
        self.write("proc/uptime", f"{uptime:.2f} 0.00\n")
        self.write("proc/stat", f"cpu  {ticks}\ncpu0 {ticks}\nintr 0\nctxt 0\n")
        lines = []
        for minor, (path, counters) in enumerate(disks.items()):
            name, text = Path(path).name, " ".join(map(str, counters))
            lines.append(f"   8 {minor:7} {name.replace('!', '/')} {text}\n")
            self.write(f"sys/block/{path}/stat", text + "\n")
            self.write(f"sys/block/{path}/dev", f"8:{minor}\n")
            link = self.root / "sys/class/block" / name
            if not link.is_symlink():
                link.symlink_to(f"../../block/{path}")
        self.write("proc/diskstats", "".join(lines))

    def entered(self, *words):
        """A command line for a program that knows only the real paths."""
        mounts = "".join(
            f"mount --bind {self.root}/{path} /{path} && "
            for path in [
                "proc/uptime",
                "proc/stat",
                "proc/diskstats",
                "sys/block",
                "sys/class/block",
            ]
        )
        return ["unshare", "-rm", "sh", "-c", mounts + 'exec "$@"', "-", *words]


class Reporter:
    """iostat or `sonde io`, whose interval is ended by hand. It makes two reports."""

    def __init__(self, words):
        self.process = subprocess.Popen(
            [*map(str, words), "3000", "2"], stdout=subprocess.PIPE, env={"PATH": "/usr/bin:/bin"}
        )

    def await_first(self):
        channel = Path(f"/proc/{self.process.pid}/wchan")
        while not any(
            call in channel.read_text() for call in ["pause", "sigtimedwait", "sigsuspend"]
        ):
            assert self.process.poll() is None
            time.sleep(0.005)

    def finish(self):
        self.process.send_signal(signal.SIGALRM)
        text = self.process.communicate()[0].decode()
        assert self.process.returncode == 0
        return text
