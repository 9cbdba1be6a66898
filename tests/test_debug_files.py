"""Finding what was stripped from a program, and nothing else."""

import functools
import http.server
import json
import os
import shutil
import threading

import pytest

from symbolizing import assert_fully_named, build_id_of, locate, names, symbols_of, tool


class Split:
    """A stripped program, and its debug file where nothing looks."""

    def __init__(self, whole, folder):
        self.mark = symbols_of(whole)["mark_c"].start
        self.program, self.debug = folder / "bin" / "names", folder / "away" / "names.debug"
        self.program.parent.mkdir(parents=True)
        self.debug.parent.mkdir()
        tool("objcopy", "--only-keep-debug", whole, self.debug)
        tool("objcopy", "--strip-all", f"--add-gnu-debuglink={self.debug}", whole, self.program)

    def install(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(self.debug, path)
        return path

    def locate(self, **options):
        return locate(self.program, self.mark, **options)


@pytest.fixture
def split(compiled, tmp_path):
    return Split(compiled("names.c", "-O2", "-g", "-Wl,--build-id"), tmp_path)


def by_build_id(program):
    build_id = build_id_of(program)
    return f"usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug"


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("place", ["bin/names.debug", "bin/.debug/names.debug"])
def test_a_linked_file_counts_only_if_it_matches(compiled, tmp_path, place, build_id):
    split = Split(compiled("names.c", "-O2", "-g", f"-Wl,--build-id={build_id}"), tmp_path)
    assert split.locate() == []
    split.install(tmp_path / place)
    assert_fully_named(split.locate())
    shutil.copy(compiled("names.c", "-O1", "-g", f"-Wl,--build-id={build_id}"), tmp_path / place)
    assert split.locate() == []


@pytest.mark.parametrize("is_by_id", [True, False])
def test_files_are_found_under_the_targets_root(split, tmp_path, is_by_id):
    link = tmp_path / (by_build_id(split.program) if is_by_id else "usr/lib/debug/bin/names.debug")
    link.parent.mkdir(parents=True)
    link.symlink_to("/away/names.debug")
    assert_fully_named(locate("/bin/names", split.mark, tmp_path))


def test_a_poorer_file_does_not_hide_a_richer_one(split, tmp_path):
    tool("strip", "--strip-debug", split.install(tmp_path / "bin/names.debug"))
    assert names(split.locate()) == ["outer"]
    split.install(tmp_path / "bin/.debug/names.debug")
    assert_fully_named(split.locate())


def test_a_fifo_is_not_opened(split, tmp_path):
    os.mkfifo(tmp_path / "bin/names.debug")
    assert split.locate() == []


@pytest.mark.parametrize("is_relative", [True, False])
def test_dwz_and_the_loss_of_its_file(compiled, tmp_path, is_relative):
    whole = compiled("names.c", "-O2", "-g", "-Wl,--build-id")
    copies = [shutil.copy(whole, tmp_path / name) for name in ("one", "two")]
    tool("dwz", "-m", tmp_path / "shared", *["--relative"] * is_relative, *copies)
    mark = symbols_of(whole)["mark_c"].start
    assert_fully_named(locate(copies[0], mark))
    (tmp_path / "shared").unlink()
    os.mkfifo(tmp_path / "shared")
    assert names(locate(copies[0], mark)) == ["outer"]


def test_minidebuginfo(split):
    tool("strip", "--strip-debug", split.debug)
    tool("xz", split.debug)
    tool("objcopy", "--add-section", f".gnu_debugdata={split.debug}.xz", split.program)
    assert names(split.locate()) == ["outer"]


@pytest.fixture
def debuginfod(tmp_path):
    """The environment that leads to a server of the files in served/."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
            "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache"),
        }
        server.shutdown()


def test_debuginfod_is_asked_only_on_request(split, tmp_path, debuginfod):
    split.install(tmp_path / "served/buildid" / build_id_of(split.program) / "debuginfo")
    assert split.locate(env=debuginfod) == []
    assert not (tmp_path / "cache").exists()
    assert_fully_named(split.locate(env={**debuginfod, "SYMBOLIZE_DOWNLOADS": "1"}))


@pytest.fixture
def stripped(compiled, tmp_path):
    """A stripped program to record, and its debug file in away/deep/."""
    whole = compiled("shares.c", "-O2", "-g", "-pthread", "-Wl,--build-id")
    (tmp_path / "away/deep").mkdir(parents=True)
    tool("objcopy", "--only-keep-debug", whole, tmp_path / "away/deep/any-name")
    tool("objcopy", "--strip-all", whole, tmp_path / "shares")
    return tmp_path / "shares"


@pytest.mark.parametrize("option", ["--symbols=away", "--debuginfod"])
def test_recording_and_reading_both_take_debug_files(sonde, stripped, tmp_path, debuginfod, option):
    served = tmp_path / "served/buildid" / build_id_of(stripped)
    served.mkdir(parents=True)
    shutil.copy(tmp_path / "away/deep/any-name", served / "debuginfo")
    environment = {**os.environ, **debuginfod}

    def functions(*options):
        report = json.loads(sonde("report", "--json", *options, env=environment).stdout)
        return {function["name"] for function in report["functions"]}

    sonde("record", stripped, 0.1, env=environment)
    assert "heavy" not in functions()
    assert not (tmp_path / "cache").exists()
    assert {"heavy", "calls_heavy", "main"} <= functions(option)
    sonde("record", option, stripped, 0.1, env=environment)
    assert {"heavy", "calls_heavy", "main"} <= functions()


def test_a_missing_folder_of_symbols_is_refused_before_the_run(sonde, tmp_path):
    result = sonde("record", "--symbols=absent", "touch", "ran", status=125)
    assert "cannot look for symbols in absent" in result.stderr
    assert list(tmp_path.iterdir()) == []
