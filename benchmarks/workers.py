"""A Dask cluster on this machine: two workers beside one."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.timing import Table
from cgrs_cli.errors import CgrsError

_LOOPBACK = "--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"
_PATIENCE = 60


def workers(bench: Bench) -> Table:
    """Eight repeats of `blend` on two workers of one thread each, beside one worker."""
    from distributed import Client

    data, seconds = bench.data("ml-100k"), []
    bench.ours.job(data, "methods=blend")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:

        def start(*words: str) -> None:
            command = [sys.executable, "-m", "dask", *words, *_LOOPBACK]
            process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)

        start("scheduler", "--port=0", "--scheduler-file=scheduler.json")
        address = _address(Path(folder, "scheduler.json"))
        options = "--scheduler", address
        for count in (1, 2):
            start("worker", address, "--nthreads=1", "--no-nanny")
            with Client(address) as client:
                client.wait_for_workers(count, _PATIENCE)
            warming = "dataset.name=demo", "groups.count=10", f"repeats={count}"
            bench.ours.run("methods=blend", *warming, options=options)
            found = bench.ours.run(data, "methods=blend", "repeats=8", options=options)
            seconds.append(found.seconds)
            work = f"Eight repeats of `blend`, ml-100k, {count} of 2 workers"
            gain = f"{seconds[0] / seconds[1]:.2f}x as fast" if count == 2 else ""
            yield work, f"{found.seconds:.2f} s", gain


def _address(file: Path) -> str:
    deadline = time.monotonic() + _PATIENCE
    while not (file.exists() and file.read_text().rstrip().endswith("}")):
        if time.monotonic() > deadline:
            raise CgrsError("the Dask scheduler did not start")
        time.sleep(0.05)
    return json.loads(file.read_text())["address"]
