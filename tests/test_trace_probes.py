"""Each provider, on programs whose calls are known. Every script looks only at its own target."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support import SONDE, needs, wait_until
from tracing import needs_bpf, needs_kernel_types, stacks, table, trace, traced_program

pytestmark = [needs_bpf, needs_kernel_types]

MINE = "/pid == $target/"


@pytest.fixture
def program(compiled):
    return traced_program(compiled)


@pytest.fixture
def echo(program):
    """A running process that calls twice() and malloc() for each byte that it is sent."""
    with subprocess.Popen(
        [program, "echo", "0"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        assert answers(process)
        yield process


def answers(echo):
    echo.stdin.write(b"x")
    return echo.stdout.read(1) == b"x"


def start(sonde, script, *options):
    """Returns when the probes are on."""
    tracer = sonde.start(
        "trace", *options, "-n", script, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    assert "matched" in tracer.stderr.readline()
    return tracer


@needs("strace")
def test_system_calls_agree_with_strace(sonde, program, tmp_path):
    command = [program, "syscalls", "1000"]
    subprocess.run(["strace", "-c", "-o", tmp_path / "counts", *command], check=True)
    rows = [line.split() for line in (tmp_path / "counts").read_text().splitlines()[2:-2]]
    expected = {row[-1]: int(row[3]) for row in rows} | {"exit_group": 1}
    script = f"syscall:::entry {MINE} {{ @[probefunc] = count(); }}"
    assert table(trace(sonde, script, *command)) == expected


def test_counts_are_exact_among_threads_and_across_printa(sonde, program):
    script = f"""syscall::getppid:entry {MINE} {{
            n++; self->i = arg0 + 1; @all = count(); @parts[arg0 % 7] = count();
            this->s = strjoin(execname, "!");
        }}
        syscall::getppid:return /self->i/ {{ @sum = sum(self->i); self->i = 0; }}
        tick-20ms, END {{ printa("part %@d\\n", @parts); trunc(@parts); }}
        END {{ printf("%d\\n", n); printa("%@d\\n", @all); printa("%@d\\n", @sum); }}"""
    lines = trace(sonde, script, program, "syscalls", 30000, 8).splitlines()
    assert sum(int(line[5:]) for line in lines[:-3]) == 240000
    assert list(map(int, lines[-3:])) == [240000, 240000, 8 * 30000 * 30001 // 2]


def test_an_element_never_shows_the_value_of_another(sonde, program):
    script = f"""syscall::getppid:entry {MINE} {{
            calls[1]++; calls[2] += 3; level[1]++; level[1]--;
            marks[1] = 1; marks[2] = 2; wrong += marks[1] != 1 || marks[2] != 2;
        }}
        END {{ printf("%d %d %d %d", calls[1], calls[2], level[1], wrong); }}"""
    assert trace(sonde, script, program, "syscalls", 100000, 4) == "400000 1200000 0 0"


def test_a_failed_call_and_a_name_on_an_untouched_page(sonde, program):
    script = f"""syscall::openat:entry {MINE} {{ self->name = arg1; early = copyinstr(arg1); }}
        syscall::openat:return /self->name && errno == ENOENT/
        {{ printf("%s %s %d %d\\n", early, copyinstr(self->name), arg0, errno); }}"""
    result = sonde("trace", "-qn", script, "--", program, "untouched", 0)
    # Where the kernel lets no probe wait for the page, that is an error, and never an empty name.
    if "invalid address" in result.stderr:
        assert result.stdout.endswith(" /no/such/untouched -1 2\n")
    else:
        assert result.stdout.endswith("/no/such/untouched /no/such/untouched -1 2\n")
    script = "pid$target:libc:open:entry { trace(copyinstr(arg0)); }"
    assert trace(sonde, script, program, "untouched", 0) == "/no/such/untouched"


def test_traced_text_cannot_steer_a_terminal(sonde):
    script = f'syscall::write:entry {MINE} {{ printf("\\033[1m%s", copyinstr(arg1, arg2)); }}'
    text = trace(sonde, script, "sh", "-c", r"printf 'a\033[2J\n' >/dev/null")
    assert text == "\033[1ma\\x1b[2J\n"


def test_a_name_cannot_forge_a_row(sonde):
    script = f"syscall::exit_group:entry {MINE} {{ @[execname] = count(); }}"
    text = trace(sonde, script, "sh", "-c", r"printf 'a 9\nb' >/proc/self/comm")
    assert text.split() == ["a", "9\\x0ab", "1"]


def test_calls_of_a_function_are_exact_among_threads(sonde, program):
    script = """pid$target:a.out:twice:entry { self->in = arg0; this->s = strjoin(probefunc, "!"); }
        pid$target:a.out:twice:return { @[probemod, arg1 == 2 * self->in] = count(); }"""
    assert table(trace(sonde, script, program, "calls", 500, 16)) == {("traced", "1"): 8000}


def test_every_way_of_leaving_a_function(sonde, program):
    script = """pid$target:a.out:by_*:, pid$target:a.out:looping:, pid$target:a.out:leap:
        { @[probefunc, probename] = count(); }
        pid$target::eight:entry { @["eight", lltostr(arg5 * arg6 * arg7)] = count(); }"""
    functions = ["by_jump", "by_branch", "by_register", "by_memory", "by_prefix", "looping"]
    expected = {(function, name): 10 for function in functions for name in ("entry", "return")}
    expected |= {("leap", "entry"): 10, ("eight", "-336"): 10}
    assert table(trace(sonde, script, program, "exits", 10)) == expected


def test_flow_shows_an_entry_before_its_return(sonde, program):
    result = sonde(
        "trace", "-Fn", "pid$target::by_jump:,pid$target::call_all:", "-c", f"{program} exits 1"
    )
    assert [line[3:].rstrip() for line in result.stdout.splitlines()[1:5]] == [
        "  -> call_all",
        "    -> by_jump",
        "    <- by_jump",
        "  <- call_all",
    ]


def test_what_is_unsafe_is_refused_by_name_and_left_out_of_a_pattern(sonde, program):
    for description, cause in [
        ("a.out:with_data:return", "it keeps data among its instructions"),
        ("a.out:locked:entry", "cannot probe its first instruction"),
        ("a.out:vector_loop:entry", "cannot probe its first instruction"),
        ("libc:gettimeofday:entry", "vDSO"),
        ("a.out:twize:entry", "the nearest are pid"),
    ]:
        result = sonde("trace", "-n", f"pid$target:{description}", "--", program, status=125)
        assert cause in result.stderr
    script = "pid$target:a.out:: { @[probefunc] = count(); }"
    result = sonde("trace", "-qn", script, "--", program, "exits", 3)
    assert "left out" in result.stderr
    assert table(result.stdout)["call_all"] == 6


@pytest.mark.parametrize("without", ["", "-AVX512VL", "-AVX512VL,-AVX2,-AVX_Fast_Unaligned_Load"])
def test_an_ifunc_fires_in_the_version_that_the_process_chose(sonde, program, without):
    script = """pid$target::use_strings: { self->is_inside = probename == "entry"; }
        pid$target:libc:strlen:entry, pid$target:libc:strcmp:entry /self->is_inside/
        { @[probefunc] = sum(copyinstr(arg0) == "seventeen letters"); }
        pid$target:libc:memcpy:entry /self->is_inside/ { @[probefunc] = sum(arg2); }
        pid$target:libc:strlen:return /self->is_inside/ { @["length"] = sum(arg1); }"""
    tuned = ["env", f"GLIBC_TUNABLES=glibc.cpu.hwcaps={without}"]
    result = sonde("trace", "-qn", script, "--", program, "strings", 10, prefix=tuned)
    assert table(result.stdout) == {"strlen": 10, "strcmp": 10, "memcpy": 180, "length": 170}


def test_the_caller_and_the_registers(sonde, program):
    script = """pid$target::eight: { @[ucaller, probename] = count(); }
        pid$target::eight:entry { printf("%d %d ", uregs[R_RSI], uregs[R_R9]); }
        END { printa("%A:%s:%@d ", @); }"""
    assert trace(sonde, script, program, "exits", 2).split() == [
        *["2", "6", "2", "6", "traced`call_all:entry:2", "traced`call_all:return:2"]
    ]


def test_a_copy_can_be_cut_short_and_lasts_for_the_firing(sonde):
    script = f"""syscall::write:entry {MINE} {{ this->text = (char *)copyin(arg1, arg2); }}
        syscall::write:entry {MINE}
        {{ this->text[5] = 0; printf("%s %s|", strjoin(execname, ":"), stringof(this->text)); }}
        syscall::write:entry {MINE} {{ this->text[3000] = 0; }}
        syscall::write:entry {MINE} {{ curthread->comm[0] = 0; }}"""
    result = sonde("trace", "-qn", script, "--", "sh", "-c", "echo hello world >/dev/null")
    assert result.stdout == "sh: hello|"
    assert result.stderr.count("invalid address") == 2


def test_progeny_are_the_children_of_children_too(sonde, program):
    script = "syscall::getppid:entry /progenyof($target) && arg0 == 6/ { @[execname] = count(); }"
    shell = f"{program} syscalls 7; sh -c '{program} syscalls 7; true'; true"
    assert table(trace(sonde, script, "sh", "-c", shell))["traced"] == 2
    assert trace(sonde, "BEGIN { trace(progenyof($target)); exit(0); }", "true") == "0"


def test_a_library_that_is_loaded_later_goes_by_its_path(sonde, compiled):
    library = compiled("traced.c", "-O2", "-D_GNU_SOURCE", "-shared", "-fPIC", "-Wl,-Bsymbolic")
    script = f"pid$target:{library}:twice:return {{ trace(arg1); }}"
    python = f"import ctypes; ctypes.CDLL('{library}').twice(21)"
    assert trace(sonde, script, sys.executable, "-c", python) == "42"


def test_exceptions_pass_through_return_probes(sonde, compiled):
    script = "pid$target:a.out:shop??weigh: { @[probefunc, probename] = count(); }"
    caught, _, counts = trace(sonde, script, compiled("throwing.cc", "-O2")).partition("\n")
    assert caught == "caught 10"
    assert table(counts) == {("shop::weigh", "entry"): 30, ("shop::weigh", "return"): 20}


@needs("go")
def test_go_moves_its_stacks_under_return_probes(sonde, tmp_path):
    source = Path(__file__).parent / "programs" / "growing.go"
    subprocess.run(["go", "build", "-o", tmp_path / "growing", source], check=True)
    script = """pid$target::main.climb:entry { @["depths"] = sum(arg0); @["calls"] = sum(1); }
        pid$target::main.climb:return { @["results"] = sum(arg1); }"""
    total = 999 * 1000 // 2
    expected = {"calls": 1000, "depths": total, "results": total}
    assert table(trace(sonde, script, "./growing")) == expected


@pytest.mark.skipif(
    not list(Path("/usr/include").glob("*/sys/sdt.h")), reason="sys/sdt.h is not installed"
)
@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_usdt_arguments_and_semaphores(sonde, compiled, optimisation):
    script = """shop$target:::order-placed
        { printf("%d %s %d %d %d\\n", arg0, copyinstr(arg1), arg2, args[3], arg4); }
        shop*:::closed { trace(probefunc); }"""
    text = trace(sonde, script, compiled("marked.c", optimisation))
    assert text == "0 pears -9 -5 0\n1 pears -9 -6 1\n2 pears -9 -7 3\nmain"


def test_the_well_known_line(sonde, echo):
    script = 'pid$target::malloc:entry { printf("%d bytes", arg0); ustack(); }'
    tracer = start(sonde, script, "-p", echo.pid)
    assert answers(echo)
    echo.stdin.close()
    text, said = tracer.communicate()
    assert f"pid {echo.pid} has exited" in said
    lines = [line.strip() for line in text.splitlines() if line]
    assert lines[1].endswith("malloc:entry 12345 bytes")
    assert lines[2] == "libc.so.6`malloc"
    assert re.fullmatch(r"traced`allocate\+0x\w+", lines[3])
    assert lines[-1].startswith("traced`_start+")


@pytest.mark.parametrize("threads", [0, 2])
def test_deep_stacks_as_keys_and_as_a_recording(sonde, program, threads):
    script = "pid$target::malloc:entry /arg0 == 12345/ { @bytes[ustack()] = sum(arg0); }"
    result = sonde("trace", "--save", "s.sonde", "-qn", script, "--", program, "stacks", 5, threads)
    ((functions, value),) = stacks(result.stdout)
    assert functions[:104] == ["malloc", "allocate", *["deep"] * 101, "work"]
    assert "[truncated]" not in functions
    assert value == 12345 * 5 * max(threads, 1)
    ((saved, weight),) = sonde.stacks("s.sonde", metric="bytes").items()
    assert (saved.count("deep"), weight) == (101, value)


def test_stacks_of_processes_that_are_gone_at_once(sonde, program):
    script = """syscall::getppid:entry /ppid == $target && execname == "traced"/
        { @[ustack()] = count(); }"""
    found = stacks(trace(sonde, script, "sh", "-c", f"{program} syscalls 2; " * 10 + "true"))
    assert [(functions[0], functions[-1], n) for functions, n in found] == [
        ("syscall", "_start", 20)
    ]


def test_profile_and_cpu_time(sonde, program):
    script = f"""profile-997 {MINE} {{ @[ufunc(arg1)] = count(); }}
        pid$target::spin_and_sleep:entry {{ self->cpu = vtimestamp; self->wall = timestamp; }}
        pid$target::spin_and_sleep:return
        {{ cpu_time = vtimestamp - self->cpu; wall_time = timestamp - self->wall; }}
        END {{ printf("%d %d\\n", cpu_time, wall_time); }}"""
    own, times, samples = trace(sonde, script, program, "spin", 100).split("\n", 2)
    cpu_time, wall_time = map(int, times.split())
    assert 0.9 * int(own) < cpu_time <= wall_time - 90e6
    assert table(samples)["traced`spin_and_sleep"] > 50


def test_sched_sees_a_sleep_and_its_kernel_stack(sonde):
    script = f"""sched:::sleep {MINE} {{ self->since = timestamp; @[stack()] = count(); }}
        sched:::wakeup /args[1]->pr_pid == $target/ {{ woken++; }}
        sched:::on-cpu /self->since/ {{
            longest = timestamp - self->since > longest ? timestamp - self->since : longest;
            self->since = 0; who = execname; is_target = pid == $target;
        }}
        sched:::off-cpu {MINE} {{ states[curlwpsinfo->pr_state] = 1; }}
        BEGIN {{ longest = 0; is_running = curlwpsinfo->pr_state == SONPROC; }}
        END {{ printf("%d %d %s %d ", longest > 40000000, woken > 0, who, is_target); }}
        END {{ printf("%d %d %d\\n", is_running, states[SSLEEP], states[SONPROC]); }}"""
    facts, _, rest = trace(sonde, script, "sleep", "0.05").partition("\n")
    assert facts == "1 1 sleep 1 1 1 0"
    assert any(frames[0] == "__schedule" and "do_nanosleep" in frames for frames, _ in stacks(rest))


def test_proc_follows_a_family(sonde):
    script = """proc:::create /pid == $target/ { child = args[0]->pr_pid; }
        proc:::exec /pid == child/ { printf("exec %s\\n", args[0]); }
        proc:::exec-failure /pid == child/ { printf("failed %d\\n", args[0]); }
        proc:::exec-success /pid == child/ { printf("runs %s\\n", curpsinfo->pr_psargs); }
        proc:::exit /pid == child/ { printf("%s ends %d\\n", execname, args[0]); }
        proc:::signal-send /pid == $target && args[1]->pr_pid == pid && args[2] == SIGUSR1/
        { printf("sent\\n"); }
        proc:::signal-handle /pid == $target && args[0] == 10/ { printf("handled\\n"); }"""
    shell = "/bin/true a b; /dev/null 2>&-; trap : USR1; kill -USR1 $$"
    assert trace(sonde, script, "sh", "-c", shell).splitlines() == [
        *["exec /bin/true", "runs /bin/true a b", "true ends 1"],
        *["exec /dev/null", "failed 13", "sh ends 1", "sent", "handled"],
    ]


def test_io_sees_direct_writes(sonde):
    write = ["dd", "if=/dev/zero", "of=data", "bs=28k", "count=5", "oflag=direct", "status=none"]
    if not Path(f"/sys/dev/block/{device_of(sonde.folder)}").exists():
        pytest.skip("the test's folder is on no disk")
    script = """io:::start /pid == $target && args[0]->b_flags & B_WRITE/
        { started[args[0]->b_addr] = 1; @begun[args[1]->dev_statname] = sum(args[0]->b_bcount); }
        io:::done /started[args[0]->b_addr]/
        { started[args[0]->b_addr] = 0; @done[args[1]->dev_statname] = sum(args[0]->b_bcount); }
        END { printa("%s %@d %@d\\n", @begun, @done); }"""
    disk, begun, done = trace(sonde, script, *write).splitlines()[-1].split()
    assert Path("/sys/block", disk).exists()
    assert 4096 <= int(begun) == int(done)


def device_of(path):
    return f"{os.major(path.stat().st_dev)}:{os.minor(path.stat().st_dev)}"


def test_any_tracepoint_with_its_fields(sonde):
    mounts = Path("/proc/self/mounts").read_text()
    script = f"""tracepoint:sched::sched_process_exec {MINE}
        {{ printf("%s %d %d ", args->filename, args[1] == args->old_pid, arg1 > 0); }}
        tracepoint:sched::sched_process_exit {MINE} {{ trace(args->comm); }}"""
    assert trace(sonde, script, "/bin/true") == "/bin/true 1 1 true"
    assert Path("/proc/self/mounts").read_text().count("tracefs") == mounts.count("tracefs")


def test_fbt_counts_or_says_what_the_kernel_lacks(sonde):
    script = f"""fbt::vfs_write:entry {MINE} {{ @[probename] = sum(args[2]); }}
        fbt::vfs_write:return {MINE} {{ @[probename] = sum(arg1); }}"""
    result = sonde("trace", "-qn", script, "--", "sh", "-c", "echo 12345678 >file", status=None)
    if "fbt needs a kernel that allows kprobes or function tracing" in result.stderr:
        pytest.skip("this kernel has neither kprobes nor function tracing")
    assert table(result.stdout) == {"entry": 9, "return": 9}


@needs("unshare")
def test_numbers_are_those_of_the_pid_namespace(sonde, program):
    script = (
        f'syscall::getppid:entry {MINE} {{ printf("%d %d", ppid, tid == $target); ustack(1); }}'
    )
    result = sonde(
        *["trace", "-qn", script, "--", program, "syscalls", 1],
        prefix=["unshare", "--pid", "--fork", "--mount-proc"],
    )
    assert result.stdout.split()[:2] == ["1", "1"]
    assert "libc.so.6`syscall+" in result.stdout


def count_said(said, what):
    return sum(map(int, re.findall(rf"sonde: (\d+) {what}s?:", said)))


def test_every_loss_is_counted(sonde, program):
    script = f"""syscall::getppid:entry {MINE} {{
            printf("line\\n"); @[arg0] = count(); held[arg0] = 1; kept += held[arg0];
        }}
        END {{ printa("key %@d\\n", @); printf("%d\\n", kept); }}"""
    small = ["-xbufsize=4k", "-xaggsize=4k", "-xdynvarsize=4k"]
    result = sonde("trace", *small, "-qn", script, "--", program, "syscalls", 50000)
    lines = result.stdout.splitlines()
    for kept, what in [
        (lines.count("line"), "drop"),
        (lines.count("key 1"), "aggregation drop"),
        (int(lines[-1]), "dynamic variable drop"),
    ]:
        assert 0 < kept == 50000 - count_said(result.stderr, what) < 50000


def test_a_full_buffer_loses_no_action_on_an_aggregation(sonde, program):
    script = f"""syscall::getppid:entry {MINE} {{ printf(""); @ = count(); }}
        syscall::getppid:entry /pid == $target && arg0 % 1000 == 999/
        {{ printa("%@d\\n", @); clear(@); }}"""
    result = sonde("trace", "-xbufsize=4k", "-qn", script, "--", program, "syscalls", 20000)
    counts = list(map(int, result.stdout.split()))
    assert count_said(result.stderr, "drop")
    assert (len(counts), sum(counts)) == (20, 20000)


def code_of(process):
    maps = Path(f"/proc/{process.pid}/maps").read_text()
    start, end = (int(x, 16) for x in re.search(r"(\w+)-(\w+) r-xp.*traced", maps).groups())
    with Path(f"/proc/{process.pid}/mem").open("rb", buffering=0) as memory:
        memory.seek(start)
        return memory.read(end - start)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_however_sonde_ends_the_target_runs_on_unchanged(sonde, echo, ending):
    code = code_of(echo)
    tracer = start(sonde, "pid$target::twice: { @ = count(); }", "-p", echo.pid)
    assert answers(echo)
    assert code_of(echo) != code
    tracer.send_signal(ending)
    text, _ = tracer.communicate()
    if ending != signal.SIGKILL:
        assert (tracer.returncode, text.split()) == (0, ["2"])
    wait_until(lambda: code_of(echo) == code)
    assert answers(echo)


def test_the_status_is_that_of_the_command_and_a_bad_script_never_starts_it(sonde, tmp_path):
    sonde("trace", "-n", "BEGIN", "-c", "sh -c 'exit 7'", status=7)
    sonde("trace", "-n", "BEGIN", "-c", "no-such-program", status=127)
    sonde("trace", "-n", "BEGIN { x }", "-c", "touch ran", status=125)
    assert not (tmp_path / "ran").exists()


def test_a_command_runs_on_after_exit(sonde):
    script = f"syscall::read:entry {MINE} {{ exit(4); }}"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    tracer = sonde.start("trace", "-qn", script, "-c", "cat", **pipes)
    assert tracer.wait() == 4
    assert tracer.communicate(b"alive")[0] == b"alive"


def test_tracing_stops_when_its_reader_does(sonde):
    pipeline = f"{SONDE} trace -qn 'tick-1ms {{ printf(\"y\\n\"); }}' | head -1"
    result = subprocess.run(pipeline, shell=True, capture_output=True, timeout=60, check=True)
    assert (result.stdout, result.stderr) == (b"y\n", b"")


def test_listing(sonde, program):
    rows = sonde(
        "trace", "-ln", "pid$target:a.out:twice:", "-n", "syscall::read:entry", "--", program
    )
    assert [row.split()[-2:] for row in rows.stdout.splitlines()] == [
        *[["FUNCTION", "NAME"], ["twice", "entry"], ["twice", "return"], ["read", "entry"]]
    ]
    for options in (["-f", "read"], ["-f", "syscall::read"]):
        assert sonde("trace", "-l", *options).stdout.split()[8::4] == ["entry", "return"]
    assert "on-cpu" in sonde("trace", "-lP", "sched").stdout
    assert "twice" in sonde("trace", "-lm", "pid$target:a.out", "--", program).stdout
    everything = sonde("trace", "-l").stdout
    assert all(name in everything for name in ("BEGIN", "on-cpu", "sched_switch", "openat"))
