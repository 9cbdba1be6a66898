"""The one-liners and the example scripts. They run on a workload whose own rows are looked for."""

import re
import shlex
import shutil

import pytest

from support import ROOT
from tracing import needs_bpf, needs_kernel_types

pytestmark = [needs_bpf, needs_kernel_types]

ONE_LINERS = re.findall(
    r"^# (.*)\nsonde (trace .*)$", (ROOT / "docs/trace-one-liners.md").read_text(), re.MULTILINE
)
WORK = """read -r line </etc/passwd; test -e /no/such; trap : USR1; kill -USR1 $$; sleep 0.01
    dd if=/dev/zero of=block bs=64k count=1 conv=fsync status=none
    i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done; printf %3000000s >written"""
ANSWERS = {
    "Which programs make": r"workload +\d",
    "Which calls does": r"kill +1\n",
    "Which calls fail": r"workload +\w*(stat|access)\w* +2 ",
    "How long do its reads": "@@@",
    "Which files does": "/etc/passwd\n",
    "How many bytes": r"workload +\d",
    "To which files": "/written +3000000\n",
    "How large": "^",  # the folder may be on no disk
    "Which programs start": r"\d sleep 0.01\n",
    "Who sends": "workload +10 +workload +1\n",
    "How long do woken": "@",
    "Where in the kernel": "vmlinux`schedule\n",
    "Whose page faults": r"workload +\d",
    "Who allocates": r"malloc:entry \d+ bytes\n +libc.so.6`malloc\n",
    "The same as a recording": "libc.so.6`malloc\n",
    "Which of the C library's": r"str\w+ +\d",
    "Which functions are": "workload`",
}


@pytest.fixture
def workload(tmp_path):
    shutil.copy("/bin/sh", tmp_path / "workload")
    return ["--", "./workload", "-c", WORK]


@pytest.mark.parametrize(("question", "line"), ONE_LINERS, ids=[each[0] for each in ONE_LINERS])
def test_one_liner(sonde, workload, question, line):
    (answer,) = (answer for start, answer in ANSWERS.items() if question.startswith(start))
    if "*str*" in line:
        workload[-1] = "true"
    assert re.search(answer, sonde(*shlex.split(line.removesuffix(" -p PID")), *workload).stdout)


@pytest.mark.parametrize(
    ("script", "arguments", "answer"),
    [
        ("opensnoop", [], r"workload +\d+ +0 /etc/passwd\n"),
        ("execsnoop", [], r"\d sleep 0.01\n"),
        ("syscalltimes", [], r"\nkill +1 +0 "),
        ("filetop", ["60"], "workload +W +3000000 /.*/written\n"),
        ("disklatency", [], "^Microseconds"),
        ("offcpu", [], r"wait4 *\n +libc.so.6`\w*wait"),
        ("calltimes", ["ld-linux*"], r"\n\w+ +[1-9]\d* +\d+\n"),
    ],
)
def test_example(sonde, workload, script, arguments, answer):
    result = sonde("trace", "-s", ROOT / f"examples/trace/{script}.d", *arguments, *workload)
    assert re.search(answer, result.stdout)
