"""Other tools' interfaces for zones, against their real headers: Tracy's and NVTX's."""

import os
import re
import shutil
import subprocess

import pytest

from support import BUILD, CONDA, PROGRAMS, ROOT
from targets import require_containers
from zoning import Recorded, counts, flags_of, zones

TRACY = CONDA / "include" / "tracy"
COMPAT = ROOT / "include" / "sonde" / "compat"
STRICT = ("-std=c++17", "-Wall", "-Wextra", "-Wshadow", "-pedantic", "-Werror")
needs_tracy = pytest.mark.skipif(not TRACY.exists(), reason="Tracy is not installed")


def macros(header, folder, *flags):
    """{name: how many arguments it takes}, of those that are Tracy's interface."""
    command = ["g++", "-E", "-dM", *flags, "-x", "c++", folder / "tracy" / header]
    found = re.findall(
        r"#define ((?:Zone|Frame|Tracy|Lock|Shared)\w+)(\([^)]*\))? ?(.*)",
        subprocess.check_output(command, text=True),
    )
    bodies = {name: (arguments, body) for name, arguments, body in found}
    arguments = {name: own or bodies.get(body, [""])[0] for name, (own, body) in bodies.items()}
    return {
        name: "..." if "..." in own else own.count(",") + bool(own)
        for name, own in arguments.items()
    }


def test_tracys_macros_are_recorded(sonde, compiled):
    sonde("record", "--", compiled("tracy_forms.cc", *STRICT, *flags_of("sonde-tracy")))
    source = (PROGRAMS / "tracy_forms.cc").read_text()
    enemy_line = source[: source.index("struct Enemy")].count("\n") + 2
    enemy = [name for name in counts(sonde) if name.startswith("update (tracy_forms.cc:")]
    assert int(enemy[0].split(":")[1][:-1]) in range(enemy_line, enemy_line + 3)
    assert counts(sonde) == {
        "update": 4,
        enemy[0]: 4,
        "outer": 1,
        "inner": 5,
        "even": 3,
        "made 1": 1,
        "in C": 1,
        "direct": 1,
        "script": 1,
        "first stage": 1,
        "second stage": 1,
        "_process": 1,
        "[message]": 1,
        "[waiting for the queue]": 1,
    }
    recorded = Recorded(sonde)
    [outer] = recorded.spans("outer")
    assert (outer["text"], outer["zone-value"], outer["colour"]) == ("3 items", 3, 0xFF0000)
    assert recorded.spans("script")[0]["source"] == "a.lua:7"
    assert recorded.spans("_process")[0]["source"] == "res://player.gd:12"
    assert not recorded.lost("zone-ends")
    assert recorded.spans("[waiting for the queue]")[0]["thread"] == "waiter"
    assert recorded.series("plot: held") == [0, 1, 2, 3]
    assert recorded.series("pool: pool") == [4, 0]
    assert sonde.report()["frames"][0]["count"] == 3


def test_without_tracy_enable_there_is_nothing_to_link(compiled):
    built = compiled("tracy_forms.cc", *STRICT, "-I", COMPAT, "-pthread", compiler="clang++")
    assert b"the queue" not in built.read_bytes()


@needs_tracy
def test_the_same_source_runs_against_the_real_tracy(compiled):
    require_containers()
    library = ("-L", CONDA / "lib", f"-Wl,-rpath,{CONDA / 'lib'}", "-lTracyClient", "-pthread")
    built = compiled("tracy_forms.cc", "-std=c++17", "-DTRACY_ENABLE", "-I", TRACY, *library)
    # It would listen on every address, announce itself and trace the whole machine.
    environment = {**os.environ, "TRACY_NO_INVARIANT_CHECK": "1", "TRACY_NO_SYS_TRACE": "1"}
    subprocess.run(["unshare", "-n", built], check=True, env=environment)


@needs_tracy
@pytest.mark.parametrize("header", ["Tracy.hpp", "TracyC.h", "TracyOpenGL.hpp", "TracyVulkan.hpp"])
def test_every_macro_of_tracys_is_there(header):
    theirs = macros(header, TRACY)
    assert len(theirs) > 10
    for flags in ([], ["-DTRACY_ENABLE"]):
        ours = macros(header, COMPAT, *flags)
        assert not {name for name in theirs if ours.get(name) not in (theirs[name], "...")}


@needs_tracy
def test_the_colours_are_tracys():
    def colours(folder):
        return set(re.findall(r"(\w+) = (0x\w+)", (folder / "common/TracyColor.hpp").read_text()))

    assert len(colours(TRACY)) > 600
    assert colours(COMPAT) == colours(TRACY)


@pytest.mark.skipif(not shutil.which("cmake"), reason="cmake is not installed")
def test_an_installed_tree_serves_pkg_config_and_cmake(sonde, tmp_path):
    def run(*command):
        subprocess.run(command, check=True, cwd=tmp_path, stdout=subprocess.DEVNULL)

    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    (tmp_path / "main.c").write_text(
        '#include "TracyC.h"\nint main(void) { TracyCZone(zone, 1) TracyCZoneEnd(zone) return 0; }'
    )
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(user C)\nfind_package(Tracy REQUIRED)\n"
        "find_package(sonde-tracy REQUIRED)\nadd_executable(main main.c)\n"
        "target_link_libraries(main Tracy::TracyClient)\n"
    )
    run(
        "cmake", "-B", "b", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DTracy_DIR={prefix}/lib/sonde/tracy"
    )
    run("cmake", "--build", "b")
    strict = ("-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror")
    run("cc", *strict, "-static", "main.c", *flags_of("sonde-tracy", prefix), "-o", "static")
    for program in ("b/main", "./static"):
        sonde("record", "--", program)
        assert counts(sonde) == {"main": 1}


def test_another_tools_nvtx_library_stays(sonde):
    def seen(given):
        variable = "NVTX_INJECTION64_PATH"
        return sonde("record", "--", "printenv", variable, env={variable: given}).stdout

    assert seen("/opt/other.so") == "/opt/other.so\n"
    assert seen("").endswith("/libsonde-nvtx.so\n")


@pytest.fixture
def nvtx_program(compiled):
    header = next(CONDA.glob("targets/*/include/nvtx3"), None)
    if not header:
        pytest.skip("NVTX's headers are not installed")
    return compiled("nvtx_ranges.c", "-D_GNU_SOURCE", "-I", header.parent)


def test_ranges_that_never_end_take_only_so_many_tracks(sonde, nvtx_program):
    sonde("record", "--", nvtx_program, "leaked")
    assert counts(sonde) == {"leaked": 4096}
    assert Recorded(sonde).lost("ranges") == 20000 - 4096


def test_nvtx_ranges_need_no_gpu(sonde, nvtx_program):
    sonde("record", "--", nvtx_program)
    assert counts(sonde) == {
        "outer": 1,
        "wide é€": 1000,
        "library: late": 1,
        "across threads": 1,
        "never ended": 1,
        "[message]": 1,
    }
    assert [name for name, zone in zones(sonde).items() if "unfinished" in zone] == ["never ended"]
    recorded = Recorded(sonde)
    [late], [outer] = recorded.spans("library: late"), recorded.spans("outer")
    assert (late["colour"], late["zone-value"]) == (0x00FF00, -7)
    assert late["time"] + late["duration"] > outer["time"] + outer["duration"] + 10**6
    assert recorded.spans("[message]")[0]["thread"] == "finisher"
    assert recorded.lost("zone-ends") == 1
