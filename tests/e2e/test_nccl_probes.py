"""Calls that NCCL makes knowing that they may fail. Some packages link it to the shared cudart."""

import pytest
from explain.diagnose import scene
from support.spy import simulated

PROBES = {
    "cudaIpcGetMemHandle": ("cudaErrorNotSupported", "ints(*[0] * 16), gpu.floats(4)"),
    "cudaDeviceEnablePeerAccess": ("cudaErrorTooManyPeers", "1, 0"),
    "cudaFuncGetAttributes": ("cudaErrorNoKernelImageForDevice", "ints(*[0] * 64), ints(0)"),
    "cudaStreamGetCaptureInfo_v2": ("cudaErrorLossyQuery", "None, ints(0), *[None] * 4"),
    "cudaStreamGetCaptureInfo_v3": ("cudaErrorLossyQuery", "None, ints(0), *[None] * 5"),
    "cudaStreamGetCaptureInfo": ("cudaErrorLossyQuery", "None, ints(0), *[None] * 5"),
}


def probe(spy, function, then):
    status, arguments = PROBES[function]
    code = f"""
        gpu = Gpu(runtime="{12 if "_v" in function else 13}")
        assert gpu.runtime.{function}({arguments}) == gpu.runtime.cudaGetLastError() != 0
        {then}
    """
    return spy.shim(scene(code), simulated(f"fn={function} -> status={status}"))


@pytest.mark.parametrize("function", PROBES)
def test_a_job_that_goes_on_leaves_nothing(spy, function):
    run = probe(spy, function, "gpu.launch('all_reduce')")
    assert (run.status, run.files, run.stderr) == (0, [], "")


def test_a_program_that_needed_to_share_its_memory_gets_a_file(spy):
    run = probe(spy, "cudaIpcGetMemHandle", "raise SystemExit(1)")
    assert run.recording["failure"]["status"] == "cudaErrorNotSupported"
