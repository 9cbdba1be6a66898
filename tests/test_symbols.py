"""Functions, inlined calls and lines, against known answers and llvm-symbolizer."""

import json
import os
import random
import re
import struct
from pathlib import Path

import pytest

from support import PROGRAMS
from symbolizing import (
    SYMBOLIZE,
    addresses_in,
    assert_fully_named,
    locate,
    marked_line,
    names,
    symbolize,
    symbols_of,
    tool,
)

BUILDS = [
    "gcc -O0",
    "gcc -O2 -gdwarf-4",
    "gcc -O2 -gdwarf-5",
    "gcc -O2 -gdwarf64",
    "gcc -O2 -flto",
    "gcc -O2 -gsplit-dwarf",
    "gcc -O2 -gsplit-dwarf -gdwarf-4",
    "gcc -O2 -gz",
    "gcc -O2 -gz=zlib-gnu",
    "gcc -O2 -Wl,--compress-debug-sections=zstd",
    "gcc -O2 -static",
    "gcc -O2 -fuse-ld=mold",
    "clang -O2 -gdwarf-4",
    "clang -O2 -gdwarf-5 -fuse-ld=lld -ffunction-sections -Wl,--gc-sections",
    "clang -O2 -flto -fuse-ld=lld",
]


def build(compiled, command, source="names.c"):
    compiler, *flags = command.split()
    return compiled(source, "-g", *flags, compiler=compiler)


def name_all(program, addresses):
    return symbolize(["elf", program], addresses)


def functions_in(program, word):
    return {
        (c.function, c.declared) for k in name_all(program, addresses_in(program, word)) for c in k
    }


@pytest.mark.parametrize("command", BUILDS)
def test_inlined_calls_have_their_lines(compiled, command):
    program = build(compiled, command)
    assert_fully_named(locate(program, symbols_of(program)["mark_c"].start))


def test_split_dwarf_of_clang_and_its_loss(tmp_path):
    tool("clang", "-O2", "-g", "-gsplit-dwarf", "-c", PROGRAMS / "names.c", cwd=tmp_path)
    tool("clang", "names.o", "-o", "names", cwd=tmp_path)
    mark = symbols_of(tmp_path / "names")["mark_c"].start
    assert_fully_named(locate(tmp_path / "names", mark))
    (tmp_path / "names.dwo").unlink()
    os.mkfifo(tmp_path / "names.dwo")
    assert names(locate(tmp_path / "names", mark)) == ["outer"]


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_discarded_code_lends_neither_names_nor_lines(tmp_path, linker):
    """The linker leaves its debug information at address 0, from where it overlaps real code."""
    source = tmp_path / "discard.c"
    unused = "void unused(volatile int *p) {\n" + "*p = 1;\n" * 1000 + "}\n"
    source.write_text("int main(int count) { return count * 7; }\n" + unused)
    flags = ["-g", "-ffunction-sections", "-Wl,--gc-sections", f"-fuse-ld={linker}"]
    tool("gcc", *flags, source, "-o", tmp_path / "discard")
    for (call,) in name_all(tmp_path / "discard", addresses_in(tmp_path / "discard", "main")):
        assert call.function == "main"
        assert call.line <= 1


@pytest.mark.parametrize("flags", [["-m32"], ["--target=aarch64-linux-gnu"]])
def test_other_machines_are_named(tmp_path, flags):
    source = tmp_path / "small.c"
    source.write_text("int other(void);\nint small(void) { return other() + 1; }\n")
    library = tmp_path / "small.so"
    tool(
        "clang",
        *flags,
        "-g",
        "-gz",
        "-fPIC",
        "-shared",
        "-nostdlib",
        "-fuse-ld=lld",
        source,
        "-o",
        library,
    )
    start = symbols_of(library)["small"].start
    assert locate(library, start) == [("small", str(source), str(source), 2)]
    if flags != ["-m32"]:
        stub = re.search(r"(\w+) <other@plt>:", tool("llvm-objdump", "-d", library))[1]
        assert names(locate(library, int(stub, 16) + 8)) == ["other@plt"]


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_aliases_and_cold_pieces_are_one_public_function(compiled, debug):
    program = compiled("names.c", "-O2", debug)
    assert "__internal_name.cold" in symbols_of(program)
    assert [name for name, _ in functions_in(program, "__internal_name")] == ["public_name"]


def test_a_symbol_with_no_size_names_code_but_splits_no_function(compiled):
    program = compiled("names.c", "-O2")
    symbols = symbols_of(program)
    assert names(locate(program, symbols["sizeless"].start + 2)) == ["sizeless"]
    assert names(locate(program, symbols["mark_c"].start)) == ["outer"]


def test_a_stripped_function_does_not_get_its_neighbours_name(compiled, tmp_path):
    program = compiled("names.c", "-O2", "-rdynamic")
    tool("strip", program, "-o", tmp_path / "stripped")
    assert not any(name_all(tmp_path / "stripped", addresses_in(program, "hidden")))
    assert names(locate(tmp_path / "stripped", symbols_of(program)["outer"].start)) == ["outer"]


@pytest.mark.parametrize(
    "flags", ["-fuse-ld=bfd", "-fuse-ld=lld", "-fuse-ld=mold", "-Wl,-z,now,-z,ibtplt"]
)
def test_stubs_are_named_after_their_targets(compiled, flags):
    program = compiled("names.c", "-O2", flags)
    code = tool("objdump", "-d", program)
    stubs = {int(at, 16): name for at, name in re.findall(r"(\w+) <(\w+)[@$]plt>:", code)}
    assert {"puts", "getenv", "abort"} <= set(stubs.values())
    for offset in (0, 7):
        found = name_all(program, [at + offset for at in stubs])
        assert list(map(names, found)) == [[f"{name}@plt"] for name in stubs.values()]


@pytest.mark.parametrize("command", ["g++ -O2", "g++ -O2 -flto", "clang++ -O2"])
def test_cplusplus_names_are_qualified_and_alike_in_every_copy(compiled, command):
    program = build(compiled, command, "names.cc")
    scale, step, visit = names(locate(program, symbols_of(program)["mark_local"].start))
    assert scale.startswith("geometry::scale<long>(long)")
    assert re.match(r"geometry::scale<long.*lambda.*::operator\(\)", step)
    assert visit.startswith("geometry::(anonymous namespace)::Grid::visit")
    (out_of_line,) = functions_in(program, "both")
    assert out_of_line[0] == "geometry::(anonymous namespace)::both(int)"
    assert out_of_line in functions_in(program, "scale")


@pytest.mark.parametrize(
    ("flags", "method"),
    [
        ([], "names::shapes::Circle::area"),
        (["-Csymbol-mangling-version=v0"], "<names::shapes::Circle>::area"),
    ],
)
def test_rust_names_have_no_hashes(compiled, flags, method):
    program = compiled("names.rs", "-O", "-g", *flags)
    found = {name for name, _ in functions_in(program, "6shapes7measure")}
    assert "names::shapes::measure" in found
    assert found & {method, "<names::shapes::Circle>::area"}


def test_go_is_named_with_and_without_its_symbols(tmp_path):
    program = tmp_path / "names"
    tool("go", "build", "-o", program, PROGRAMS / "names.go")
    tool("strip", program, "-o", tmp_path / "stripped")
    start = symbols_of(program)["main.cold"].start
    for file in (program, tmp_path / "stripped"):
        (call,) = locate(file, start)
        assert call.function == "main.cold"
        assert (call.file, call.line) == (
            str(PROGRAMS / "names.go"),
            marked_line("names.go", "cold"),
        )
    addresses = random.Random(1).sample(addresses_in(program, "runtime.m"), 1000)
    full, stripped = name_all(program, addresses), name_all(tmp_path / "stripped", addresses)
    assert [(k[0].function, k[-1].line) for k in full] == [
        (k[0].function, k[-1].line) for k in stripped
    ]


def assert_lines_agree_with_llvm(program, addresses):
    text = "".join(f"{address:#x}\n" for address in addresses)
    rows = tool("llvm-symbolizer", "--output-style=JSON", "-e", program, input=text).splitlines()
    theirs = [
        [
            (Path(call["FileName"]).name, call["Line"])
            for call in reversed(json.loads(row)["Symbol"])
            if call["Line"]
        ]
        for row in rows
    ]
    ours = [
        [(Path(c.file).name, c.line) for c in calls if c.line]
        for calls in name_all(program, addresses)
    ]
    assert ours == theirs
    assert sum(len(calls) > 1 for calls in ours) > len(ours) / 10


@pytest.mark.parametrize("command", ["g++ -O2", "clang++ -O2"])
def test_cplusplus_agrees_with_llvm(compiled, command):
    program = build(compiled, command, "names.cc")
    assert_lines_agree_with_llvm(program, addresses_in(program, ""))


def test_rusts_library_agrees_with_llvm(compiled):
    program = compiled("names.rs", "-O", "-g")
    assert_lines_agree_with_llvm(
        program, random.Random(1).sample(addresses_in(program, "3std"), 3000)
    )


def test_the_c_library_agrees_with_llvm():
    library = tool("gcc", "-print-file-name=libc.so.6").strip()
    rows = re.findall(r"^(\w+) (\w+) [TW] (\w+)", tool("nm", "-DS", library), re.MULTILINE)
    starts = {name: int(start, 16) for start, _, name in rows}
    malloc = locate(library, starts["malloc"])[0]
    assert malloc.function == "malloc"
    if not malloc.line:
        pytest.skip("the C library's debug file is not installed")
    addresses = [int(start, 16) + int(size, 16) // 2 for start, size, _ in rows]
    assert_lines_agree_with_llvm(library, addresses)


def test_unwind_entries_are_found_with_no_section_headers(compiled, tmp_path):
    program = compiled("names.c", "-O2")
    image = bytearray(program.read_bytes())
    struct.pack_into("<Q", image, 0x28, 0)
    struct.pack_into("<HH", image, 0x3C, 0, 0)
    (tmp_path / "bare").write_bytes(image)
    assert_grouped_by_function(program, tmp_path / "bare")


@pytest.mark.parametrize("flags", ["-static", "-g -gz -fno-asynchronous-unwind-tables"])
def test_unwind_entries_are_found_with_no_header_of_their_own(compiled, tmp_path, flags):
    program = compiled("names.c", "-O2", *flags.split())
    tool("strip", "--keep-section=.debug_frame", program, "-o", tmp_path / "stripped")
    assert_grouped_by_function(program, tmp_path / "stripped")


def assert_grouped_by_function(program, stripped):
    outer = symbols_of(program)["outer"].start
    assert tool(SYMBOLIZE, "elf", stripped, input=f"{outer + 1:x}\n") == f"?{outer:x}\n"


@pytest.mark.parametrize("prefix", [[], ["setpriv", "--bounding-set=-bpf,-sys_admin"]])
def test_kernel_names_agree_with_the_kernels_list(prefix):
    rows = [line.split() for line in Path("/proc/kallsyms").read_text().splitlines()]
    functions = [
        (int(row[0], 16), row[2])
        for row in rows
        if row[2].startswith(("vfs_", "tcp_v4_")) and row[1] == "T"
    ]
    if os.geteuid() != 0 or not functions[0][0]:
        pytest.skip("the kernel hides its addresses from this user")
    found = symbolize(["kernel"], [address + 1 for address, _ in functions] + [0x1000], prefix)
    assert list(map(names, found)) == [[name.split(".")[0]] for _, name in functions] + [[]]


@pytest.mark.parametrize("hashes", ["gnu", "sysv"])
def test_a_file_with_no_section_headers_has_its_dynamic_symbols(compiled, tmp_path, hashes):
    whole = compiled("shares.c", "-O2", "-shared", "-fPIC", f"-Wl,--hash-style={hashes}")
    contents = bytearray(whole.read_bytes())
    contents[0x28:0x30], contents[0x3C:0x40] = bytes(8), bytes(4)
    (tmp_path / "bare").write_bytes(contents)
    for name in ("heavy", "light", "calls_heavy", "calls_light", "work", "main"):
        assert names(locate(tmp_path / "bare", symbols_of(whole)[name].start)) == [name]
