"""Ctrl-C keeps the best result so far."""

import json
import os
import re
import signal
import subprocess

from search.scenarios import capture, legacy, tensors
from support.running import running, wait_until
from support.spy import COMMAND, environment, simulated


def interrupt(spy, launch, faults, *arguments, recorded_faults=None):
    """Sends SIGINT to the whole process group, as a terminal does, once that launch has begun."""
    file = capture(spy, legacy(), simulated(recorded_faults or faults)).file
    trace = spy.folder / "trace"
    trace.touch()
    command = [COMMAND, arguments[0], "--json", file, *arguments[1:]]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with running(command, env=environment(simulated(faults, trace=trace)), **pipes) as run:
        wait_until(lambda: launch(trace.read_text()) or run.poll() is not None)
        assert run.poll() is None
        os.killpg(run.pid, signal.SIGINT)
        output, errors = run.communicate(timeout=60)
    assert run.returncode == 130
    return output, errors


def interrupt_at(spy, launch, faults, *arguments):
    report = json.loads(interrupt(spy, lambda trace: launch in trace, faults, *arguments)[0])
    assert report["interrupted"]
    return report


def test_repeat(spy):
    def fifth(trace):
        return trace.count("\n") == 5

    arguments = ("replay", "--repeat", "100")
    _, errors = interrupt(
        spy, fifth, "launch=5 -> hang", *arguments, recorded_faults="algo=0 -> status"
    )
    assert re.search(rb"interrupted after [0-4] runs that passed", errors)


def test_sweep(spy):
    report = interrupt_at(spy, "algo=2", "algo=0 -> status; algo=2 -> hang", "sweep")
    assert [each["result"] for each in report["trials"]] == ["fails", "works"]
    assert report["advice"][0]["to"].endswith("IMPLICIT_PRECOMP_GEMM")


def test_reduce(spy):
    out = spy.folder / "out.json"
    faults = "dims=1x1x16x16 -> hang; op=conv-fwd -> status"
    interrupt_at(spy, "1x1x16x16", faults, "reduce", "-o", out)
    assert tensors(spy.command("show", "--json", out).json["problem"])["x"] == [1, 8, 16, 16]
    assert spy.replay(out, simulated(faults))["verdict"] == "reproduced"
