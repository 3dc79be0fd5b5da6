"""Random calls on the real cuDNN, right and wrong, give the same with and without the shim."""

import json
import re
from pathlib import Path

import pytest
from stress.harness import SCALE
from support.spy import PYTHON, REAL, SAME_RUBBISH, simulated

BATCH = 100 if SCALE == 1 else 500


@pytest.fixture(scope="module")
def replayed():
    """Many files hold the very same calls, which need only one replay."""
    return set()


@pytest.mark.parametrize("first", range(0, 200 * SCALE, BATCH))
def test_results_are_identical_and_every_file_reproduces(spy, first, replayed):
    program = [PYTHON, Path(__file__).with_name("sequences.py"), first, BATCH]
    options = SAME_RUBBISH | {"CUDNNSPY_MAX_FILES": 9999, "timeout": 300 * SCALE}
    runs = [run(program, **options) for run in (spy.plain, spy.shim)]
    without, under = ([json.loads(line) for line in run.stdout.splitlines()] for run in runs)
    assert len(without) == len(under) == BATCH, runs[1].stderr[-2000:]
    for expected, got in zip(without, under):
        assert got == expected
    assert "Traceback" not in runs[0].stderr

    recordings = {file: json.loads(file.read_text()) for file in runs[1].files}
    failures = [recording["failure"] for recording in recordings.values()]
    assert sum(failure["kind"] == "crash" for failure in failures) == sum(
        status != 0 for _, status, _ in without
    )
    told = [line.split() for _, _, lines in without for line in lines if line.startswith("cudnn")]
    # These two may be refusals that the program got over.
    retried = {"cudnnBackendFinalize", "cudnnBackendGetAttribute"}
    failed = {name for name, status in told if status != "0"} - retried
    assert len(failed) > 5 and failed <= {failure["call"] for failure in failures}

    missed = {}
    for file, recording in recordings.items():
        calls = json.dumps([recording["failure"]["kind"], recording["calls"]])
        if calls not in replayed:
            replayed.add(calls)
            # A wrong attribute name can be that of a serialized plan.
            result = spy.replay(file, REAL, "--trust", **SAME_RUBBISH)
            if result["verdict"] != "reproduced":
                missed[file] = result["message"]
    assert missed == {}


def test_sketches_give_the_files_that_whole_records_give(spy):
    def calls(**settings):
        program = [PYTHON, Path(__file__).with_name("sequences.py"), 0, BATCH]
        run = spy.shim(program, CUDNNSPY_MAX_FILES=9999, **SAME_RUBBISH, **settings)
        texts = (json.dumps([each["calls"], each.get("recent")]) for each in run.recordings)
        # With a wrong attribute type, half of an address is read as a number.
        return [re.sub(r"0x[0-9a-f]+|-?\d{6,}", "", text) for text in texts]

    sketched = calls()
    # With any such option, each call gets a record at once.
    assert len(sketched) > 50 and sketched == calls(CUDNNSPY_CAPTURE="nothing")


@pytest.mark.parametrize("first", range(0, 20 * SCALE, 20))
def test_cublas_gives_identical_results_and_every_file_reproduces(spy, first):
    program = [PYTHON, Path(__file__).with_name("blas_sequences.py"), first, 20]
    env = simulated("op=matmul type=bfloat16 -> status")
    without, under = (run(program, env, CUDNNSPY_MAX_FILES=9999) for run in (spy.plain, spy.shim))
    assert (without.status, without.stderr) == (0, "")
    assert (under.status, under.stdout) == (0, without.stdout)
    told = [line.split()[:2] for line in without.stdout.splitlines()]
    # Other statuses may be refusals that the program got over.
    invalid = {name for name, status in told if status == "7"}
    failures = [recording["failure"] for recording in under.recordings]
    reported = {
        each["call"] for failure in failures for each in [failure, *failure.get("attempts", [])]
    }
    assert len(invalid) > 4 and invalid <= reported
    results = {file: spy.replay(file, env) for file in under.files}
    assert {f: r["message"] for f, r in results.items() if r["verdict"] != "reproduced"} == {}
