"""The files that real runtimes write about their generated code."""

import struct

from symbolizing import names, symbolize, tool

SCRIPT = """function spin(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum += Math.sqrt(i);
  return sum;
}
for (let i = 0; i < 100; i++) spin(20000);
"""


def loads_in(dump):
    """(name, start, size) of each piece of code."""
    at = struct.unpack_from("<I", dump, 8)[0]
    while at + 56 <= len(dump):
        kind, size, _, _, _, start, length = struct.unpack_from("<IIQQQQQ", dump, at)
        if kind == 0:
            yield dump[at + 56 : dump.index(0, at + 56)].decode(errors="replace"), start, length
        at += size


def test_nodes_jitdump_gives_names_and_no_wrong_lines(tmp_path):
    script = tmp_path / "spin.js"
    script.write_text(SCRIPT)
    tool("node", "--perf-prof", "--no-concurrent-recompilation", script, cwd=tmp_path)
    (dump,) = tmp_path.glob("jit-*.dump")
    name, start, size = [load for load in loads_in(dump.read_bytes()) if "*spin" in load[0]][-1]
    found = symbolize(["jit", dump], range(start, start + size))
    assert all(names(calls) == [name] for calls in found)
    assert {call.line for (call,) in found} <= set(range(6))
    assert found[0][0].line <= 1
