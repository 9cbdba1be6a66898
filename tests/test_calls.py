"""`sonde calls` counts exactly, on the paths that its samples have."""

from collections import Counter

import pytest

from counting import (
    CLANG_PAIRED,
    FENTRY,
    PAIRED,
    PG,
    call_graph,
    counts,
    in_all_builds,
    instrumented,
    paths,
    with_each_hook,
)
from support import UNPRIVILEGED, assert_split, is_whole


@pytest.fixture
def scene(sonde, compiled):
    def run(build, *arguments, options=(), **more):
        program = instrumented(compiled, "calls.c", build)
        return sonde("calls", *options, "--", program, *arguments, **more)

    return run


@in_all_builds
def test_random_calls_through_longjmp_signals_alloca_and_plain_code(sonde, compiled, build):
    program = instrumented(compiled, "calls_at_random.c", build)
    printed = sonde("calls", "--", program, len(build)).stdout.split()
    assert len(printed) > 3000
    assert paths(sonde, *"abcde") == Counter(map(";".join, printed))
    assert all(map(is_whole, sonde.stacks(metric="calls")))


@in_all_builds
def test_callbacks_have_every_frame_without_a_hook(sonde, compiled, build):
    printed = sonde("calls", "--", instrumented(compiled, "calls_back.c", build)).stdout.split()
    assert max(map(len, printed)) > 70
    found = {path: count for path, count in paths(sonde, *"abcdefz").items() if path[-1] == "z"}
    assert found == Counter(map(";".join, printed))


@with_each_hook
def test_recursion(sonde, scene, build):
    scene(build, "recursion")
    found = paths(sonde, "main", "fibonacci", "even", "odd", "leaf")
    assert counts(sonde)["fibonacci"] == 21891
    assert found["main" + ";fibonacci" * 5] == 16
    assert found["main" + ";fibonacci" * 20] == 2
    assert found["main" + ";even;odd" * 3 + ";leaf"] == 200


def test_recursion_deeper_than_a_stack_may_be(sonde, scene):
    scene(PG, "deep")
    assert counts(sonde)["descend"] == 110001


@with_each_hook
def test_a_tail_call_takes_its_callers_place_unless_there_are_exit_hooks(sonde, scene, build):
    scene(build, "tail")
    leaf = "tail;jumps;leaf" if build == PAIRED else "tail;leaf"
    assert paths(sonde, "tail", "jumps", "leaf") == {"tail": 1, "tail;jumps": 10, leaf: 10}


INLINING = ("inlining", "inlined", "specialised", "unhooked", "leaf")


@pytest.mark.parametrize("build", [PAIRED, f"{PAIRED} -g0", f"{PAIRED} -pg"])
def test_exit_hooks_count_inlined_calls(sonde, scene, build):
    scene(build, "inlining")
    assert paths(sonde, *INLINING) == {
        "inlining": 1,
        **dict.fromkeys(["inlining;inlined", "inlining;inlined;leaf", "inlining;leaf"], 500),
        **dict.fromkeys(["inlining;specialised", "inlining;specialised;leaf"], 500),
        **dict.fromkeys(["inlining;unhooked;inlined", "inlining;unhooked;inlined;leaf"], 2),
    }


@pytest.mark.parametrize(("build", "hot"), [(PG, "inlining"), (PAIRED, "inlined")])
def test_inlined_code_has_its_time_where_it_has_its_calls(sonde, scene, build, hot):
    scene(build, "inlining")
    hottest = sonde.stacks().most_common(1)[0][0]
    assert hottest[-1] == hot
    assert hottest in sonde.stacks(metric="calls")


@with_each_hook
def test_each_thread_has_its_own_counts(sonde, scene, build):
    scene(build, "threads")
    rows = sonde.report("--sort", "thread,symbol")["groups"]
    of_leaf = sorted(row["self"]["calls"] for row in rows if row["name"] == "leaf")
    assert of_leaf == [50000, 100000, 150000, 200000]


@with_each_hook
def test_fork_and_exec(sonde, scene, build):
    scene(build, "forks")
    assert paths(sonde, "main", "forks", "repeat", "tail") == {
        "main": 2,
        "main;forks": 1,
        "main;forks;repeat": 3,
        "main;tail": 1,
    }
    rows = sonde.report("--sort", "thread,symbol")["groups"]
    of_leaf = {(row["thread"], row["self"]["calls"]) for row in rows if row["name"] == "leaf"}
    assert of_leaf == {("calls", 200010), ("calls", 300000), ("exe", 10)}


@with_each_hook
def test_signals_that_interrupt_the_hooks(sonde, scene, build):
    rounds, ticks = map(int, scene(build, "interruptions").stdout.split())
    found = counts(sonde)
    assert (found["repeat"], found["on_tick"], found["leaf"]) == (rounds, ticks, 3 * rounds + ticks)
    assert paths(sonde, "main", "on_tick") == {"main": 1, "main;on_tick": ticks}
    assert (
        paths(sonde, "interruptions", "repeat", "leaf", "on_tick")["interruptions;repeat;leaf"]
        == 3 * rounds
    )


@with_each_hook
def test_coroutines(sonde, scene, build):
    scene(build, "coroutines")
    found = paths(sonde, "coroutines", "first_fiber", "second_fiber", "yields", "leaf")
    assert found.pop("coroutines;leaf") == 200
    for fiber in "first_fiber", "second_fiber":
        assert (found[f"{fiber};yields"], found[f"{fiber};yields;leaf"]) == (100, 99)


@pytest.mark.parametrize("build", [PG, FENTRY, PAIRED, CLANG_PAIRED])
def test_exceptions_pass_and_are_thrown_again(sonde, compiled, build):
    program = instrumented(compiled, "calls_throwing.cc", build)
    assert sonde("calls", "--", program).stdout == "2500\n"
    assert paths(sonde, "main", "rethrows", "passes", "throws", "cleans_up", "after") == {
        "main": 1,
        "main;after": 100,
        "main;rethrows": 100,
        "main;rethrows;after": 50,
        "main;rethrows;passes": 100,
        "main;rethrows;passes;throws": 100,
        "main;rethrows;passes;cleans_up": 100,
    }


@pytest.mark.parametrize("build", [PAIRED, CLANG_PAIRED, f"{PAIRED} -D_FORTIFY_SOURCE=2 -g0"])
def test_inlined_calls_through_longjmp_fork_and_coroutines(sonde, scene, build):
    scene(build, "detours")
    names = "detours", "escapes", "divides", "resumes", "twin", "pauses", "repeat", "leaf"
    assert paths(sonde, *names) == {
        "detours": 1,
        **dict.fromkeys(["detours;escapes", "detours;escapes;leaf", "detours;leaf"], 3),
        "detours;divides": 1,
        **dict.fromkeys(["detours;divides;repeat", "detours;divides;repeat;leaf"], 2),
        **dict.fromkeys(["detours;resumes", "detours;resumes;leaf"], 22),
        "twin": 2,
        "twin;pauses": 11,
        "twin;pauses;leaf": 10,
        "twin;repeat": 20,
    }


@pytest.mark.parametrize("build", [PAIRED, CLANG_PAIRED])
@pytest.mark.parametrize("is_plugin", [False, True])
def test_exceptions_leave_inlined_calls(sonde, compiled, scene, build, is_plugin):
    if is_plugin:
        library = instrumented(compiled, "calls_throwing.cc", build, "-shared", "-fPIC")
        scene(PG, "plugins", library)
    else:
        sonde("calls", "--", instrumented(compiled, "calls_throwing.cc", build), "inlined")
    assert paths(sonde, "plugin", "recovers", "fails", "after", "cleans_up") == {
        "plugin": 1,
        "plugin;recovers": 5,
        "plugin;recovers;fails": 10,
        "plugin;recovers;after": 10,
        "plugin;cleans_up": 10,
    }


@pytest.mark.parametrize("build", [PG, FENTRY])
def test_arguments_and_errno_survive_the_hook(scene, build):
    assert scene(build, "registers").stdout == "295 2.5 5 9 77\n" * 2


def test_the_hooks_time_is_in_no_callers_total(sonde, scene):
    scene(PAIRED, "idles")
    stacks = sonde.stacks()
    assert stacks["calls", "[hooks]"] > stacks.total() / 4
    assert not any(
        f["module"] == "libsonde-calls.so" and f["self"]["cpu"] for f in sonde.report()["functions"]
    )


@pytest.mark.parametrize("build", [PG, PAIRED])
def test_pauses_take_effect_at_the_very_call(sonde, scene, build):
    scene(build, "phases")
    assert counts(sonde) == {"main": 1, "phases": 1, "repeat": 101, "leaf": 301, "fibonacci": 3}
    scene(build, "phases", options=["--paused"])
    assert counts(sonde) == {"repeat": 100, "leaf": 300, "fibonacci": 3}
    scene(build, "tail", options=["--paused"])
    assert not sonde.report()["functions"]


def test_a_sandbox_is_not_set_off(sonde, scene):
    assert "entered a sandbox" in scene(PG, "sandbox").stderr
    assert counts(sonde)["leaf"] >= 10


def test_time_is_right_for_each_caller(sonde, scene):
    scene(PG, "uneven")
    _, edges = call_graph(sonde)
    assert edges["asks_little", "work"]["calls"] == 9 * edges["asks_much", "work"]["calls"]
    assert_split(sonde.stacks(), ("asks_little", "work"), ("asks_much", "work"), 0.1)
    assert edges["asks_much", "work"]["total"] > 4 * edges["asks_little", "work"]["total"]


@with_each_hook
def test_libraries_that_take_each_others_place_have_counts_and_time(sonde, compiled, scene, build):
    libraries = [
        instrumented(compiled, "calls_plugin.c", build, "-shared", "-fPIC", f"-DNAME={name}")
        for name in ("one", "two", "one")
    ]
    scene(build, "plugins", *libraries)
    assert paths(sonde, "plugins", "one", "two", "on_load") == {
        "plugins": 1,
        "plugins;on_load": 3,
        "plugins;one": 100,
        "plugins;two": 50,
    }
    counted = sonde.stacks(metric="calls")
    assert {stack[-1] for stack in sonde.stacks() if stack in counted} >= {"one", "two"}


def test_a_library_in_a_program_without_hooks(sonde, compiled):
    library = instrumented(compiled, "calls_plugin.c", PG, "-shared", "-fPIC", "-DNAME=one")
    sonde("calls", "--", "env", "-i", compiled("calls.c", "-O2"), "plugins", library)
    assert paths(sonde, "main", "plugin", "one") == {"main;plugin": 1, "main;plugin;one": 50}


def test_a_killed_program_keeps_its_counts(sonde, scene):
    scene(PG, "crash", status=137)
    assert counts(sonde)["leaf"] == 1000


def test_there_is_no_gmon_out_and_no_sigprof(sonde, scene):
    assert scene(PG, "profiling_timer").stdout == "0 0\n"
    assert [path.name for path in sonde.folder.iterdir()] == ["profile.sonde"]


def test_without_perf_events_or_privilege(sonde, compiled, scene):
    scene(PG, "uneven", prefix=[*UNPRIVILEGED, compiled("deny_perf.c")])
    hottest = sonde.stacks().most_common(1)[0][0]
    assert hottest[-2:] == ("asks_much", "work")
    assert hottest in sonde.stacks(metric="calls")


@with_each_hook
def test_past_the_limit_of_paths_functions_and_callers_stay_exact(sonde, scene, build):
    said = scene(build, "recursion", options=["--max-paths", 12]).stderr
    assert "more than 12 call paths" in said
    _, edges = call_graph(sonde)
    assert edges["fibonacci", "fibonacci"]["calls"] == 21890
    assert edges["odd", "even"]["calls"] == 300
    assert edges["repeat", "leaf"]["calls"] == 600


@with_each_hook
def test_without_unwind_tables(sonde, scene, build):
    said = scene(f"{build} -fno-asynchronous-unwind-tables", "recursion").stderr
    assert counts(sonde)["fibonacci"] == 21891
    if build == PG:
        assert paths(sonde, "main", "even", "odd")["main;even;odd;even"] == 100
    else:
        assert "-fasynchronous-unwind-tables" in said


def test_a_plain_build_is_told_the_flag(sonde, compiled):
    said = sonde("calls", "--", compiled("calls.c", "-O2"), "tail", status=125).stderr
    assert "compile it with -pg" in said


def test_a_static_program_is_told_of_gmon_out(sonde, scene):
    said = scene(f"{PG} -static", "tail", status=125).stderr
    assert "linked statically" in said
    assert "gmon.out" in said
    assert not list(sonde.folder.iterdir())


def test_bad_options(sonde):
    assert "give the program" in sonde("calls", status=125).stderr
    assert "at most" in sonde("calls", "--max-paths", 10**10, "true", status=125).stderr
