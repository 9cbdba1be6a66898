"""`sonde gpu` and the recorded GPU series, on a stand-in library and beside nvidia-smi."""

import json
import re
import shutil
import signal
import subprocess

import pytest

import nvml
from series import Series
from support import ROOT

# What programs/nvml_stand_in.c gives for GPU 0, and the header that each field has.
FIELDS = {
    "driver_version": "550.54.15",
    "count": "3",
    "index": "0",
    "name": "NVIDIA H100 80GB HBM3",
    "serial": "1650000000000",
    "uuid": "GPU-00000000-aaaa-bbbb-cccc-dddddddddddd",
    "pci.bus_id": "00000000:1A:00.0",
    "vbios_version": "96.00.74.00.00",
    "compute_cap": "9.0",
    "utilization.gpu [%]": "97 %",
    "utilization.memory [%]": "41 %",
    "memory.total [MiB]": "81559 MiB",
    "memory.reserved [MiB]": "559 MiB",
    "memory.used [MiB]": "61000 MiB",
    "memory.free [MiB]": "20000 MiB",
    "temperature.gpu": "83",
    "fan.speed [%]": "104 %",
    "power.draw [W]": "689.12 W",
    "power.limit [W]": "700.00 W",
    "enforced.power.limit [W]": "690.00 W",
    "pstate": "P2",
    "clocks.current.graphics [MHz]": "1395 MHz",
    "clocks.current.sm [MHz]": "1410 MHz",
    "clocks.current.memory [MHz]": "2619 MHz",
    "clocks.max.graphics [MHz]": "1965 MHz",
    "clocks.max.sm [MHz]": "1980 MHz",
    "clocks.max.memory [MHz]": "2620 MHz",
    "clocks_event_reasons.active": "0x0000000000000024",
    "clocks_event_reasons.gpu_idle": "Not Active",
    "clocks_event_reasons.sw_power_cap": "Active",
    "clocks_event_reasons.hw_thermal_slowdown": "Not Active",
    "clocks_event_reasons.sw_thermal_slowdown": "Active",
    "persistence_mode": "Enabled",
    "display_active": "Disabled",
    "compute_mode": "Exclusive_Process",
    "mig.mode.current": "Disabled",
    "ecc.errors.uncorrected.volatile.total": "3",
    "pcie.link.gen.current": "4",
    "pcie.link.gen.max": "5",
    "pcie.link.width.current": "8",
    "pcie.link.width.max": "16",
}
NAMES = [header.split()[0] for header in FIELDS]


@pytest.fixture
def driver(compiled):
    return nvml.stand_in(compiled)


@pytest.fixture
def gpu(sonde, driver):
    def run(*words, status=0, **variables):
        result = sonde("gpu", *words, status=status, env={**driver, **variables})
        return result.stderr if status else result.stdout

    return run


def test_every_function_that_sonde_names_is_in_the_header():
    named = re.findall(r'"(nvml\w+)"', (ROOT / "src/collect/system/gpus.c").read_text())
    declared = set(re.findall(r"DECLDIR (?:char\* )?(nvml\w+)\(", nvml.header().read_text()))
    assert len(named) > 30
    assert set(named) <= declared


def test_all_fields(gpu):
    header, row = gpu("-i", 0, f"--query-gpu={','.join(NAMES)}", "--format=csv").splitlines()
    assert dict(zip(header.split(", "), row.split(", "), strict=True)) == FIELDS


def test_a_field_is_the_same_when_it_is_read_alone(gpu):
    for name, value in zip(NAMES, FIELDS.values(), strict=True):
        assert gpu("-i", 0, f"--query-gpu={name}", "--format=csv,noheader") == value + "\n"


def test_unknown_figures_and_odd_names(gpu):
    query = "--query-gpu=name,utilization.gpu,clocks.sm,clocks_throttle_reasons.gpu_idle"
    assert gpu(query, "--format=csv,noheader,nounits").splitlines() == [
        "NVIDIA H100 80GB HBM3, 97, 1410, Not Active",
        r"\x3dOdd\x2c\x1b[2J card, [N/A], [N/A], [N/A]",
        "[N/A], [N/A], [N/A], [N/A]",
    ]


def test_an_old_driver(sonde, compiled):
    query = "--query-gpu=memory.used,memory.reserved,clocks_event_reasons.sw_power_cap"
    old = nvml.stand_in(compiled, "-DOLD_DRIVER")
    row = sonde("gpu", "-i0", query, "--format=csv,noheader", env=old).stdout
    assert row == "61559 MiB, [N/A], Active\n"


def test_the_tables(gpu):
    with subprocess.Popen(["train\033[2J"], executable="cat", stdin=subprocess.PIPE) as user:
        text = gpu(STAND_IN_PID=str(user.pid))
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert lines[0].endswith("driver 550.54.15, CUDA 12.4")
    for line in [
        "0 97% 61000/81559 MiB 83 C 689/690 W 104% P2 NVIDIA H100 80GB HBM3",
        "2 N/A N/A N/A N/A N/A N/A N/A",
        "! GPU 0 is throttled by its power cap, heat (by the driver); it runs at 1410 of 1980 MHz",
        "! GPU 1 is hot: 88 C",
        "! GPU 2 does not answer: Insufficient Permissions",
        "0 00000000:1A:00.0 Enabled Disabled Exclusive_Process Disabled 3",
        rf"0 {user.pid} C+G 60000 MiB train\x1b[2J",
        "0 5000002 G N/A N/A",
        "The processes of GPU 1 are unknown.",
    ]:
        assert line in lines
    assert "\033" not in text


def test_processes(gpu):
    query = "--query-compute-apps=pid,name,used_memory"
    assert gpu(query, "--format=csv", STAND_IN_PID="4999999").splitlines() == [
        "pid, process_name, used_gpu_memory [MiB]",
        "4999999, [N/A], 60000 MiB",
        "5000001, [N/A], [N/A]",
    ]
    assert len(gpu(query, "--format=csv,noheader", STAND_IN="crowded").splitlines()) == 500


def test_json(gpu):
    report = json.loads(gpu("--json", STAND_IN_PID="4999999"))
    first, second, third = report["gpus"]
    assert (first["memory.used"], first["power.draw"], first["pstate"]) == (61000, 689.12, "P2")
    assert (second["name"], second["memory.used"]) == ("=Odd,\033[2J card", None)
    assert third["fault"] == "Insufficient Permissions"
    assert [(user["type"], user["used_gpu_memory"]) for user in report["processes"]] == [
        ("C+G", 60000),
        ("C+G", None),
        ("G", None),
    ]


@pytest.mark.parametrize(
    "name", ["1", "1b:00.0", "0000:1B:00.0", "1650000000001", FIELDS["uuid"].replace("0-a", "1-a")]
)
def test_choosing(gpu, name):
    assert gpu("-L", "-i", name).startswith("GPU 1: ")


@pytest.mark.parametrize("loop", [["-l", "0.02"], ["-lms", "20"], ["--loop-ms=20"], ["-l0.02"]])
def test_a_loop_has_one_header_and_ends_at_an_interruption(sonde, driver, loop):
    words = ["gpu", *loop, "-i0", "--query-gpu=index"]
    with sonde.start(*words, env=driver, stdout=subprocess.PIPE) as running:
        assert [running.stdout.readline() for _ in range(4)] == [b"index\n", *[b"0\n"] * 3]
        running.send_signal(signal.SIGTERM)
        assert running.wait() == 0


def test_failures(gpu):
    assert "Driver Not Loaded" in gpu(status=1, STAND_IN="no-driver")
    assert "has no GPU" in gpu(status=1, STAND_IN="none")
    assert "there is no GPU '7'" in gpu("-i", 7, status=1)
    assert "! GPU 0 does not answer: GPU is lost" in gpu(STAND_IN="lost")


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("--query-gpu=memory.use", "did you mean memory.used?"),
        ("--query-gpu=", "there are timestamp, "),
        ("--query-gpu=name --format=xml", "not 'xml'"),
        ("--format=csv", "needs fields"),
        ("-L --json", "only one"),
        ("-l 0", "at least 10ms"),
        ("-lms", "at least 10ms"),
        ("0", "-i chooses"),
    ],
)
def test_bad_arguments(sonde, words, complaint):
    assert complaint in sonde("gpu", *words.split(), status=2).stderr


@pytest.mark.skipif(shutil.which("nvidia-smi"), reason="this machine has the driver")
def test_without_a_driver(sonde):
    result = sonde("gpu", status=1)
    assert "there is no NVIDIA driver here" in result.stderr
    assert not result.stdout


def test_series_begin_when_the_target_loads_the_driver(sonde, driver):
    sonde("record", "-o", "idle.sonde", "sleep", 1, env=driver)
    assert not [name for name, _ in Series(sonde.folder / "idle.sonde").points if "gpu" in name]

    sonde("record", "env", "LD_PRELOAD=libnvidia-ml.so.1", "sleep", 1.5, env=driver)
    series, card = Series(sonde.folder / "profile.sonde"), "GPU 0 NVIDIA H100 80GB HBM3"
    assert {
        name: series.values(name, card) for name, device in series.points if device == card
    } == {
        "gpu-busy": [97],
        "gpu-memory": [74.8],
        "gpu-temperature": [83],
        "gpu-power": [689.1],
        "gpu-throttling": [100],
        "target-gpu-memory": [60000 << 20],
    }
    first = sonde.report()["findings"][0]
    assert (first["id"], first["figures"]["gpu"]) == ("gpu-throttled", card)


def test_beside_nvidia_smi(sonde):
    if not shutil.which("nvidia-smi") or subprocess.call(["nvidia-smi", "-L"]):
        pytest.skip("there is no NVIDIA GPU")
    words = [f"--query-gpu={','.join(NAMES)}", "--format=csv"]
    theirs = subprocess.check_output(["nvidia-smi", *words], text=True).splitlines()
    ours = sonde("gpu", *words).stdout.splitlines()
    assert ours[0] == theirs[0]
    moving = re.compile(r"utilization|temperature|fan|draw|pstate|current|reasons|used|free")
    for our_row, their_row in zip(ours[1:], theirs[1:], strict=True):
        for name, our, their in zip(NAMES, our_row.split(", "), their_row.split(", "), strict=True):
            if moving.search(name):
                assert ("N/A" in our) == ("N/A" in their), name
            elif "MiB" in their:
                assert abs(int(our.split()[0]) - int(their.split()[0])) <= 1, name
            else:
                assert our == their or ("N/A" in our and "N/A" in their), name
