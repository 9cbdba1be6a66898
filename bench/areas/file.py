"""The recording's file layer alone, on ten million made-up samples. It has no peer."""

from pathlib import Path

from harness import BUILD, BYTES, CPU, MEMORY, Bench, Command, Figure

TOOL = BUILD / "tests" / "many_samples"
SAMPLES = 10_000_000
SIZE = Figure("size", BYTES)


def run(bench: Bench) -> None:
    file = Path("many.sonde")
    write = Command(
        [TOOL, "write", file, str(SAMPLES)], then=lambda: {"size": file.stat().st_size / SAMPLES}
    )
    race = bench.race(sonde=write, runs=3, warm_up=False)
    bench.compare("Make up and write, CPU", race, CPU)
    bench.compare("Size of a sample", race, SIZE)
    for title, mode in ("Scan", "scan"), ("Scan in time order", "scan-in-order"):
        race = bench.race(sonde=Command([TOOL, mode, file]))
        bench.compare(f"{title}, CPU", race, CPU)
        bench.compare(f"{title}, peak memory with the mapped file", race, MEMORY)
