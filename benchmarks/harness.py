"""Running a peer in its own environment, and reporting figures against their targets."""

import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).parents[1]
PEER_PYTHON = ROOT / ".venv-peers" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


def call(function: Callable[..., Any], *arguments: Any, peer: bool = False, threads: bool = False) -> Any:
    """Call a module-level function in a fresh process, ours or the peers', with JSON in and out."""
    module = f"benchmarks.{Path(function.__code__.co_filename).stem}"
    code = f"import json, sys, {module} as m; print(json.dumps(m.{function.__name__}(*json.loads(sys.argv[1]))))"
    command = [str(PEER_PYTHON if peer else sys.executable), "-W", "ignore", "-c", code, json.dumps(arguments)]
    environment = os.environ | ({} if threads else ONE_THREAD)
    done = subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def cpu_timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """As `timed`, in CPU time, which other work on the machine moves far less."""
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


class Process(NamedTuple):
    cpu_seconds: float
    seconds: float
    megabytes: float
    output: str
    remarks: str


def whole_process(*arguments: object, peer: bool = False, **variables: str) -> Process:
    """Run Python, ours or the peers', from its start to its exit. Linux only."""
    command = [str(PEER_PYTHON if peer else sys.executable), "-W", "ignore", *map(str, arguments)]
    start, environment = time.perf_counter(), os.environ | variables
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=errors, text=True)
        with process:
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        errors.seek(0)
        remarks = errors.read()
    if status:
        raise RuntimeError(f"{' '.join(command)} ended with {os.waitstatus_to_exitcode(status)}:\n{remarks}")
    return Process(usage.ru_utime + usage.ru_stime, seconds, usage.ru_maxrss * 1024 / 1e6, output, remarks)


def score_command(root: object, *options: str, **variables: str) -> Process:
    """`seg-explorer score` with no cache of results. Its output is JSON."""
    return whole_process("-m", "explorer", "score", root, "--no-cache", "--format", "json", *options, **variables)


def median_cpu(runs: Iterable[Process]) -> float:
    return statistics.median(run.cpu_seconds for run in runs)


def cpu_ratio(runs: Iterable[Process], others: Iterable[Process]) -> float:
    """The median over runs that were made in turn."""
    return statistics.median(run.cpu_seconds / other.cpu_seconds for run, other in zip(runs, others, strict=True))


def extra_megabytes(work: Callable[[], Any]) -> float:
    """How far the resident size rises while `work` runs. Linux only."""

    def status(field: str) -> float:
        return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) * 1024 / 1e6

    Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
    before = status("VmRSS")
    work()
    return status("VmHWM") - before


class Report:
    """Prints figures, and exits with 1 if any misses its target."""

    def __init__(self) -> None:
        self.missed = False
        print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")

    def figure(
        self, what: str, value: float, unit: str, *, at_least: float | None = None, at_most: float | None = None
    ) -> None:
        met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
        target = f"≥ {at_least:g}" if at_least is not None else f"≤ {at_most:g}" if at_most is not None else ""
        verdict = f"  (target {target}: {'met' if met else 'MISSED'})" if target else ""
        print(f"{what:<66}{value:>10.4g} {unit}{verdict}", flush=True)
        self.missed |= not met

    def finish(self) -> None:
        sys.exit(int(self.missed))
