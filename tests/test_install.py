"""From a clone of the last commit to an installed sonde that does its main job."""

import os
import re
import shutil
import subprocess

import pytest

from support import BUILD, ROOT

# Those of the `make test` that started this must not reach the clone's.
MAKE_VARIABLES = {"MAKEFLAGS", "MFLAGS", "BUILD", "CMAKE_FLAGS", "PREFIX", "DESTDIR"}
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in MAKE_VARIABLES}


def run(*command, cwd):
    result = subprocess.run(
        command, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def assert_profiles(sonde, folder):
    folder.mkdir()
    workload = ROOT / "examples" / "orders.sql"
    output = run(sonde, "run", "--", "sqlite3", ":memory:", f".read '{workload}'", cwd=folder)
    assert output.startswith("best seller|")
    assert ";sqlite3_step;sqlite3VdbeExec" in run(sonde, "collapse", "profile.sonde", cwd=folder)
    for picture in "profile.html", "profile.svg":
        assert (folder / picture).stat().st_size > 10000


def assert_has_pages_and_completion(prefix):
    share = prefix / "share"
    for pattern in [
        "man/man1/sonde.1*",
        "man/man1/sonde-record.1*",
        "bash-completion/completions/sonde",
        "zsh/*/_sonde",
        "fish/vendor_completions.d/sonde.fish",
        "doc/sonde/NOTICE",
    ]:
        (path,) = share.glob(pattern)
        assert path.stat().st_size > 100 and path.stat().st_mode & 0o777 == 0o644


def packages_loaded_on_first_use(tree):
    source = "".join(path.read_text() for path in tree.glob("src/**/*.c"))
    packages = re.findall(
        r'(?:DEFINE_LIBRARY\(\s*\w+,|library_load\()\s*"[^"]+",\s*"([^"]+)"', source
    )
    # NVIDIA's libraries come with its driver, which a package must not pull in.
    return {name for name in packages if not re.search("nvidia|cupti", name, re.IGNORECASE)}


def test_a_clone_installs_and_packages(tmp_path, compiled):
    if "SONDE_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text():
        pytest.skip("this makes a build of its own, so once is enough")
    if not (ROOT / ".git").exists() or not shutil.which("dpkg-shlibdeps"):
        pytest.skip("it needs a git checkout and dpkg-dev")
    clone, prefix, unpacked = tmp_path / "clone", tmp_path / "a prefix", tmp_path / "unpacked"
    run("git", "clone", "--depth=1", ROOT.as_uri(), clone, cwd=tmp_path)
    run("make", "install", f"PREFIX={prefix}", cwd=clone)
    run("make", "package", cwd=clone)
    assert run("git", "status", "--porcelain", cwd=clone) == ""

    (package,) = clone.glob("build/sonde_*.deb")
    depends, recommends = (
        {entry.split()[0] for entry in run("dpkg-deb", "-f", package, field, cwd=clone).split(",")}
        for field in ("Depends", "Recommends")
    )
    assert "libzstd1" in depends and any(re.fullmatch(r"libzydis4\.\d", name) for name in depends)
    assert recommends == packages_loaded_on_first_use(clone) - depends
    run("dpkg-deb", "--extract", package, unpacked, cwd=clone)

    shutil.rmtree(clone)
    for root in prefix, unpacked / "usr":
        assert_has_pages_and_completion(root)
        phases = ROOT / "tests/programs/phases.c"
        run("gcc", "-I", root / "include", phases, "-o", "phases", cwd=tmp_path)
        assert_profiles(root / "bin" / "sonde", tmp_path / f"run in {root.name}")
    restricted = [compiled("deny_perf.c"), unpacked / "usr/bin/sonde", "record"]
    assert "libsonde-timers.so" in run(*restricted, "printenv", "LD_PRELOAD", cwd=tmp_path)


def test_plain_make_names_every_missing_package(tmp_path):
    hidden = "-DCMAKE_FIND_ROOT_PATH=/absent -DCMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY"
    result = subprocess.run(
        ["make", f"BUILD={tmp_path}", f"CMAKE_FLAGS={hidden}"],
        cwd=ROOT,
        env=ENVIRONMENT,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode != 0
    named = set(re.findall(r"\S+-dev\b", result.stderr.partition("apt-get install")[2]))
    listed = (ROOT / "scripts" / "packages.txt").read_text().split("[build]")[1].split("[")[0]
    assert {"libdw-dev", "libzstd-dev"} <= named <= set(listed.split())
