"""A cold `setup --packed` against the bare transfer of the archives that the pack stands in for.

Run it alone from tests/ with `python -m benchmarks.pack`.
"""

import tempfile
from pathlib import Path

from bench import SETUP, WIRE, benchmark_mirror, fresh, medians
from support.server import Server
from support.tools import PLAIN, Cudaxc, link_copy, run


def measure(work):
    mirror = link_copy(benchmark_mirror(), work / "served")
    cudaxc = Cudaxc(work / "project", work / "cache", mirror, program=PLAIN)
    artifacts = cudaxc.json(*SETUP, "--with", "cublas")["artifacts"]
    upstream = sum(artifact["size"] for artifact in artifacts)
    packed = cudaxc.json("pack", "-o", mirror / "kit.pack")["size"]

    cold = fresh(cudaxc.dir / ".cudaxc", work / "cache")
    with Server(mirror, WIRE) as server:
        setup = [*SETUP, "--locked", "--packed", f"{server.url}/kit.pack"]
        urls = [artifact["url"].replace("https:/", server.url) for artifact in artifacts]
        ours, bare = medians(
            3,
            (cold, lambda: cudaxc(*setup)),
            (fresh(), lambda: [run("curl", "-sSf", "-o", "/dev/null", url) for url in urls]),
        )
        cold()
        peak = cudaxc.run("/usr/bin/time", "-f", "%M", PLAIN, *setup, "-q").stderr
    sizes = f"{packed / 1e6:.1f} MB, upstream {upstream / 1e6:.0f} MB"
    times = f"{ours:.2f} s, bare {bare:.2f} s; peak memory {int(peak) / 1024:.0f} MiB"
    return [
        ("A pack with cuBLAS 11.8, to the upstream archives", packed / upstream, 0.2, sizes),
        ("Cold `setup --packed` at 12 MB/s, to their bare transfer", ours / bare, 0.25, times),
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for row in measure(Path(folder)):
            print("| {} | {:.3f} | {} | {} |".format(*row))
