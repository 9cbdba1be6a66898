"""`sonde doctor` says what the other commands then do."""

import json
import shutil

import pytest

from support import SONDE, UNPRIVILEGED

BUSY = ["dd", "if=/dev/zero", "of=/dev/null", "bs=64k", "count=20000"]
SETTINGS = {
    "as it is": [],
    "no capabilities": [],
    "no perf events": ["deny_perf.c"],
    "no ptrace": ["deny_ptrace.c"],
    "neither": ["deny_perf.c", "deny_ptrace.c"],
}


def examine(sonde, **options):
    found = json.loads(sonde("doctor", "--json", **options).stdout)
    return found["method"], {check["id"]: check for check in found["checks"]}


@pytest.mark.parametrize("setting", SETTINGS)
def test_the_verdicts_are_what_record_does(sonde, compiled, setting):
    prefix = UNPRIVILEGED if setting == "no capabilities" else [*map(compiled, SETTINGS[setting])]
    method, checks = examine(sonde, prefix=prefix)
    works = {name: check["works"] for name, check in checks.items()}

    def records(*arguments):
        return sonde("record", *arguments, "--", "true", prefix=prefix, status=None).returncode == 0

    assert works["sampling"] == records("-e", "cpu-clock") == (method == "perf")
    assert works["whole-cpus"] == records("-a")
    assert works["counters"] == records("-e", "instructions:u")
    assert works["watchpoints"] == records("-e", "mem:0x1000/8:w:u")
    assert works["tracepoints"] == records("-e", "sched:sched_switch")

    sonde("record", "--", *BUSY, prefix=prefix)
    way = {"perf": "cpu-clock", "timers": "CPU timers", "ptrace": "ptrace"}[method]
    assert way in sonde("report").stdout
    kernel = [row["name"] for row in sonde.report()["functions"] if row["module"] == "[kernel]"]
    assert works["kernel-stacks"] == bool(kernel)
    assert works["kernel-names"] == ("vfs_read" in kernel)

    if "deny_perf.c" in SETTINGS[setting]:
        assert method == "timers"
        assert "seccomp" in checks["sampling"]["cause"]
    if "deny_ptrace.c" in SETTINGS[setting]:
        assert "SYS_PTRACE" in checks["ptrace"]["remedy"]
    for check in checks.values():
        assert check["seen"] if check["works"] else check["cost"] and check["remedy"], check


def test_the_text_gives_a_shared_cause_once(sonde, compiled):
    text = sonde("doctor", prefix=[compiled("deny_perf.c")]).stdout
    assert text.count("a seccomp filter denies perf_event_open") == 1
    assert "no   Sampling\n" in text
    assert "yes  CPU timers " in text
    assert text.endswith("sonde records here with CPU timers.\n")


def test_it_fails_only_where_nothing_can_record(sonde, compiled, tmp_path):
    # The copy has no lib/sonde beside it.
    alone = shutil.copy(SONDE, tmp_path)
    instead = ["sh", "-c", f'shift; exec "{alone}" "$@"', "sh"]
    method, checks = examine(sonde, prefix=[compiled("deny_perf.c"), *instead])
    assert "is missing" in checks["timers"]["cause"]
    assert method == ("ptrace" if checks["ptrace"]["works"] else "none")
    filters = [compiled("deny_perf.c"), compiled("deny_ptrace.c")]
    assert examine(sonde, prefix=[*filters, *instead], status=1)[0] == "none"
