"""`sonde stat` on made-up machines: a sysfs tree, and counters whose readings the test gives."""

import csv
import json
import os

import pytest

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")

INTEL_FORMAT = {"event": "0-7", "umask": "8-15", "edge": "18", "any": "21", "cmask": "24-31"}
AMD_FORMAT = {"event": "0-7,32-35", "umask": "8-15"}
LEVEL_1 = ["retiring", "bad-spec", "fe-bound", "be-bound"]
LEVEL_2 = ["heavy-ops", "br-mispredict", "fetch-lat", "mem-bound"]


class Machine:
    def __init__(self, sonde, preload):
        self.sonde, self.preload, self.root = sonde, preload, sonde.folder / "sys"

    def put(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(f"{text}\n")

    def cpu(self, vendor, family, model):
        text = f"cpu:type:x86,ven{vendor:04X}fam{family:04X}mod{model:04X}:feature:,0000"
        self.put("devices/system/cpu/modalias", text)

    def pmu(self, name, number, formats=INTEL_FORMAT, events=(), **files):
        files |= {f"format/{term}": f"config:{bits}" for term, bits in formats.items()}
        files |= {f"events/{alias}": terms for alias, terms in dict(events).items()}
        for file, text in {"type": number, **files}.items():
            self.put(f"bus/event_source/devices/{name}/{file}", text)

    def run(self, readings, command, *arguments, group=16, status=0, prefix=(), **env):
        """A reading is a value, (value, enabled, running), or "@CPU"."""
        for key, reading in readings.items():
            whole = (reading, 100, 100) if isinstance(reading, int) else reading
            text = whole if isinstance(whole, str) else "={}/{}/{}".format(*whole)
            env["MADE_UP_COUNTERS"] = f"{env.get('MADE_UP_COUNTERS', '')} {key}{text}"
        env |= {"LD_PRELOAD": str(self.preload), "MADE_UP_GROUP": str(group)}
        env["ASAN_OPTIONS"] = "verify_asan_link_order=0"
        env = {**os.environ, "MADE_UP_COUNTERS": "", **env}
        words = [command, "--sysfs", self.root, *arguments]
        return self.sonde(*words, env=env, status=status, prefix=prefix)

    def lines(self, readings, *arguments, **options):
        text = self.run(readings, "stat", "--json", *arguments, **options).stderr
        return [json.loads(line) for line in text.splitlines() if line.startswith("{")]

    def counts(self, readings, *arguments, **options):
        lines = self.lines(readings, *arguments, **options)
        return {line["event"]: line for line in lines if "event" in line}

    def shares(self, readings, *arguments, core_type=None):
        lines = self.lines(readings, "--topdown", *(arguments or ["true"]))
        return {
            line["topdown"]: line["metric-value"] and round(line["metric-value"], 6)
            for line in lines
            if "topdown" in line and line.get("core-type") == core_type
        }


@pytest.fixture
def machine(sonde, compiled):
    return Machine(sonde, compiled("made_up_counters.c", "-shared", "-fPIC"))


def metric_aliases(names):
    aliases = {f"topdown-{name}": f"event=0,umask={0x80 + i}" for i, name in enumerate(names)}
    return {"slots": "event=0,umask=4", **aliases}


def shares(retiring, speculation, frontend, backend, **more):
    level_1 = {"retiring": retiring, "bad speculation": speculation}
    level_1 |= {"frontend bound": frontend, "backend bound": backend}
    return level_1 | {name.replace("_", " "): share for name, share in more.items()}


def test_every_layout_tells_the_outcomes_apart(machine):
    machine.pmu("cpu", 4)
    readings = {"4:1": 0, "4:2": (50, 400, 100), "4:3": (0, 400, 0)}
    arguments = ["-e", "r1,r2,r3,r4", "true"]
    expected = [(0, "counted"), (200, "scaled"), (None, "not counted"), (None, "not supported")]
    lines = machine.lines(readings, *arguments)
    assert [(line["counter-value"], line["status"]) for line in lines] == expected
    assert lines[1]["pcnt-running"] == 25
    rows = csv.reader(machine.run(readings, "stat", "-x,", "-o-", *arguments).stdout.splitlines())
    assert [(int(row[0]) if row[0] else None, row[7]) for row in rows] == expected
    spreads = [line["variance"] for line in machine.lines(readings, "-r2", *arguments)]
    assert spreads == [0, 0, None, None]
    table = machine.run(readings, "stat", *arguments).stderr.splitlines()[3:7]
    assert [line[:18].strip() for line in table] == ["0", "200", "<not counted>", "<not supported>"]
    assert table[1].endswith("(25.00%)")


def test_rates_stand_beside_the_counts(machine):
    machine.pmu("cpu", 4)
    readings = {"0:0": 4000, "0:1": 10000, "0:4": 2000, "0:5": 30, "3:0": 500, "3:10000": 25}
    for group in (16, 1):
        found = machine.counts(readings, "-d", "true", group=group)
        assert found["instructions"]["metric-value"] == 2.5
        assert found["branch-misses"]["metric-value"] == 1.5
        assert found["L1-dcache-load-misses"]["metric-value"] == 5
        gigahertz = 4000 / (found["task-clock"]["counter-value"] * 1e6)
        assert found["cycles"]["metric-value"] == pytest.approx(gigahertz)


def test_a_group_that_does_not_fit_is_split_only_if_weak(machine):
    machine.pmu("cpu", 4)
    readings = {"4:1": 1, "4:2": 2, "4:3": 3}
    result = machine.run(readings, "stat", "-e", "{r1,r2,r3}", "true", group=2, status=125)
    assert "r3 does not fit" in result.stderr
    lines = machine.lines(readings, "-e", "{r9,r1,r2,r3}:W", "true", group=2)
    assert [line["counter-value"] for line in lines] == [None, 1, 2, 3]


@pytest.fixture
def hybrid(machine):
    """Its two core types are two real CPUs."""
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("it needs two CPUs")
    machine.big, machine.small = sorted(os.sched_getaffinity(0))[:2]
    machine.pmu("cpu_core", 4, events=metric_aliases(LEVEL_1), cpus=machine.big)
    codes = zip(LEVEL_1, ["0xc2", "0x73", "0x71", "0x74"], strict=True)
    aliases = {f"topdown-{name}": f"event={code}" for name, code in codes}
    machine.pmu("cpu_atom", 10, events=aliases, cpus=machine.small)
    return machine


def test_time_on_the_other_core_type_is_not_multiplexing(hybrid):
    readings = {"0:400000000": f"@{hybrid.big}", "0:a00000000": f"@{hybrid.small}"}
    spin = "sh -c 'i=0; while [ $i -lt {} ]; do i=$((i+1)); done'"
    script = f"taskset -c {hybrid.big} {spin.format(5000)}; "
    script += f"taskset -c {hybrid.small} {spin.format(30000)}"
    work, pinned = ["sh", "-c", script], ["taskset", "-c", hybrid.small]
    found = hybrid.counts(
        readings, "-e", "task-clock,cycles,cpu_core/cycles/", *work, prefix=pinned
    )
    time = found["task-clock"]["counter-value"] * 1e6
    assert found["cycles"]["counter-value"] == pytest.approx(time, rel=0.1)
    assert found["cpu_core/cycles/"]["counter-value"] < time / 2
    assert {line["status"] for line in found.values()} == {"counted"}
    apart = hybrid.counts(readings, "--no-merge", "-e", "cycles", *work)
    assert apart["cpu_atom/cycles/"]["counter-value"] > apart["cpu_core/cycles/"]["counter-value"]


def test_multiplexing_on_one_core_type_scales_to_the_time_there(hybrid):
    # One cycle a nanosecond on the small core, and none of the time on the big one.
    readings = {"0:a00000000": (1000, 10**12, 1000), "0:400000000": (0, 10**12, 0)}
    pinned = ["taskset", "-c", hybrid.small]
    found = hybrid.counts(readings, "--no-merge", "-e", "task-clock,cycles", "true", prefix=pinned)
    small, big = found["cpu_atom/cycles/"], found["cpu_core/cycles/"]
    time = found["task-clock"]["counter-value"] * 1e6
    assert (small["status"], small["counter-value"]) == ("scaled", pytest.approx(time, rel=0.1))
    assert (big["status"], big["counter-value"]) == ("counted", 0)


def test_an_event_that_one_core_type_lacks_is_not_summed(hybrid):
    found = hybrid.counts({"3:400010000": 7}, "-a", "-e", "L1-dcache-load-misses", "true")
    assert found["cpu_core/L1-dcache-load-misses/"]["counter-value"] == 7
    assert found["cpu_atom/L1-dcache-load-misses/"]["status"] == "not supported"


def test_topdown_is_given_for_each_core_type(hybrid):
    readings = {"4:400": 1000, "4:8000": 400, "4:8100": 100, "4:8200": 200, "4:8300": 300}
    readings |= {"4:10ad": 50, "10:3c": 200, "10:c2": 500, "10:71": 100, "10:74": 250}
    readings["10:73"] = 400
    hybrid.cpu(0, 6, 0x97)
    assert hybrid.shares(readings, "-a", "true", core_type="cpu_core") == shares(40, 15, 15, 30)
    assert hybrid.shares(readings, "-a", "true", core_type="cpu_atom") == shares(50, 15, 10, 25)
    hybrid.cpu(0, 6, 0xBD)
    assert hybrid.shares(readings, "-a", "true", core_type="cpu_core") == shares(40, 10, 20, 30)
    assert hybrid.shares(readings, "-a", "true", core_type="cpu_atom") == shares(40, 32, 8, 20)


def test_topdown_on_skylake(machine):
    machine.cpu(0, 6, 0x55)
    aliases = {
        "total-slots": "event=0x3c,umask=0x0,any=1",
        "total-slots.scale": 2,
        "slots-issued": "event=0xe,umask=0x1",
        "slots-retired": "event=0xc2,umask=0x2",
        "fetch-bubbles": "event=0x9c,umask=0x1",
        "recovery-bubbles": "event=0xd,umask=0x3,cmask=1,any=1",
        "recovery-bubbles.scale": 2,
    }
    machine.pmu("cpu", 4, events={f"topdown-{name}": terms for name, terms in aliases.items()})
    readings = {"4:20003c": 500, "4:10e": 450, "4:2c2": 400, "4:19c": 120, "4:120030d": 15}
    assert machine.shares(readings) == shares(40, 8, 12, 40)
    del readings["4:19c"]
    assert machine.shares(readings) == shares(40, 8, None, None)


def test_topdown_on_ice_lake(machine):
    machine.cpu(0, 6, 0x6A)
    machine.pmu("cpu", 4, events=metric_aliases(LEVEL_1))
    readings = {"4:400": 1004, "4:8000": 400, "4:8100": 100, "4:8200": 200, "4:8300": 300}
    assert machine.shares(readings | {"4:100d": 20, "4:104010d": 10}) == shares(40, 7, 18, 35)


def test_topdown_and_memory_traffic_on_sapphire_rapids(machine):
    machine.cpu(0, 6, 0x8F)
    machine.pmu("cpu", 4, events=metric_aliases(LEVEL_1 + LEVEL_2))
    for unit in range(2):
        events = {"cas_count_read": "event=5,umask=0xcf", "cas_count_write": "event=5,umask=0xf0"}
        events |= {"cas_count_read.scale": 2**-14, "cas_count_read.unit": "MiB"}
        machine.pmu(f"uncore_imc_{unit}", 20 + unit, events=events, cpumask=0)
    values = [400, 100, 200, 300, 50, 80, 150, 210]
    readings = {f"4:{0x80 + i:x}00": value for i, value in enumerate(values)}
    readings |= {"4:400": 1000, "4:10ad": 10, "20:cf05": 2**20, "21:cf05": 2**21}
    details = {"heavy_operations": 5, "light_operations": 35, "memory_bound": 21, "core_bound": 9}
    details |= {"branch_mispredicts": 8, "machine_clears": 3}
    details |= {"fetch_latency": 14, "fetch_bandwidth": 5}
    assert machine.shares(readings) == shares(40, 11, 19, 30, **details)
    reads = machine.counts(readings, "--topdown", "true")["memory-reads"]
    assert (reads["counter-value"], reads["unit"]) == (192, "MiB")
    assert reads["metric-value"] == pytest.approx(3 * 2**20 * 64 / 1e9 / reads["elapsed"])


@pytest.mark.parametrize(("family", "model", "width"), [(25, 0x11, 6), (25, 0x61, 6), (26, 2, 8)])
def test_topdown_on_zen(machine, family, model, width):
    machine.cpu(2, family, model)
    machine.pmu("cpu", 4, AMD_FORMAT)
    machine.pmu("amd_umc_0", 20, {"event": "0-7", "rdwrmask": "8-9"}, cpumask=0)
    percents = {"1000001a0": 20, "100001ea0": 40, "1000060a0": 5, "c1": 25, "7aa": 35}
    readings = {f"4:{config}": share * width for config, share in percents.items()}
    readings |= {"4:76": 100, "4:2d6": 80, "4:a2d6": 60, "20:10a": 2**14, "20:20a": 2**15}
    expected = shares(25, 10, 20, 40, memory_bound=30, core_bound=10, SMT_contention=5)
    assert machine.shares(readings) == expected
    table = machine.run(readings, "stat", "--topdown", "true").stderr
    assert "40.0 %    backend bound       (high)" in table
    assert "2.00 MiB  memory-writes" in table
    fields = machine.run(readings, "stat", "--topdown", "-x,", "-o-", "true").stdout.splitlines()
    assert ",,,,,25.00,% retiring,counted" in fields
    assert {len(row) for row in csv.reader(fields)} == {8}


@pytest.mark.parametrize(
    ("model", "name", "config"),
    [
        ("amd64_fam19h_zen4", "dispatch_stalls_1.fe_no_ops", "1000001a0"),
        ("amd64_fam19h_zen4", "dispatch_stalls_1.be_stalls", "100001ea0"),
        ("amd64_fam19h_zen4", "dispatch_stalls_1.smt_contention", "1000060a0"),
        ("amd64_fam19h_zen4", "retired_ops", "c1"),
        ("amd64_fam19h_zen4", "cycles_not_in_halt", "76"),
        ("amd64_fam19h_zen4", "cycles_no_retire.not_complete_load_and_alu", "2d6"),
        ("amd64_fam19h_zen4", "cycles_no_retire.not_complete_missing_load", "a2d6"),
        (
            "amd64_fam19h_zen4",
            "ops_source_dispatched_from_decoder.decoder.opcache.loop_buffer",
            "7aa",
        ),
        ("icx", "int_misc.uop_dropping", "100d"),
        ("icx", "int_misc.clears_count", "104010d"),
        ("spr", "int_misc.uop_dropping", "10ad"),
    ],
)
def test_libpfm4_agrees_with_those_encodings(machine, model, name, config):
    machine.pmu("cpu", 4)
    found = machine.counts({f"4:{config}": 42}, "-e", name, "true", LIBPFM_FORCE_PMU=model)
    assert found[name]["counter-value"] == 42


def test_topdown_names_what_it_lacks(machine):
    assert "virtual" in machine.run({}, "stat", "--topdown", "true", status=125).stderr
    machine.cpu(2, 25, 0x21)
    machine.pmu("cpu", 4, AMD_FORMAT)
    assert "Zen 4" in machine.run({}, "stat", "--topdown", "true", status=125).stderr


def test_list_shows_only_what_the_cpu_has(machine):
    machine.pmu("cpu", 4, events={"mem-loads": "event=0xcd", "mem-loads.scale": 1})
    kinds = ["hw", "cache", "pmu", "vendor"]
    listed = machine.run({"0:1": 1, "3:2": 1}, "list", "--json", *kinds, LIBPFM_FORCE_PMU="skx")
    names = [entry["name"] for entry in json.loads(listed.stdout)]
    assert names[:3] == ["instructions", "LLC-loads", "cpu/mem-loads/"]
    assert "uops_issued.any" in names
