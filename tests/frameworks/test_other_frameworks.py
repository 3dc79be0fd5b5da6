"""CuPy, ONNX Runtime, JAX and TensorFlow, as far as each gets with no GPU or a simulated one."""

import re

import pytest
from frameworks.comparison import (
    LAUNCHER,
    PROGRAMS,
    compare,
    empty_library,
    interpreter,
    packages,
    shapes,
)
from support.spy import BUILD, CACHE, simulated

pytestmark = pytest.mark.full

SIMGPU = BUILD / "simgpu"
CUDNN8 = CACHE / "cudnn8/lib"
CUPY = [interpreter("cupy"), PROGRAMS / "cupy_convolution.py"]
CONVOLVING = ["onnxruntime", "jax", "tensorflow"]
FAULT = "op=conv-fwd dims=2x16x18x18 -> status"


def without_gpu(*folders):
    return {"LD_LIBRARY_PATH": ":".join(map(str, folders)), "CUDA_VISIBLE_DEVICES": ""}


def test_cupy_without_a_gpu(spy):
    run = compare(spy, [*CUPY, 8], without_gpu(CUDNN8))
    assert (run.status, run.stdout) == (1, "cuDNN 8907\n")
    assert run.recording["failure"]["call"] == "cudnnCreate"
    assert run.recording["environment"]["cudnn"]["version"] == "8.9.7"


def test_cupy_on_the_simulated_gpu(spy):
    env = simulated(LD_LIBRARY_PATH=f"{SIMGPU}:{CUDNN8}")
    healthy = compare(spy, [*CUPY, 8], env)
    assert (healthy.status, healthy.files, healthy.messages) == (0, [], [])
    assert healthy.functions >= {"cudnnCreate", "cudnnGetConvolutionForwardWorkspaceSize"}

    mismatched = compare(spy, [*CUPY, 3], env)
    assert mismatched.recording["failure"]["status"] == "CUDNN_STATUS_BAD_PARAM"
    assert shapes(spy, mismatched.file)["x"] == [2, 3, 20, 20]
    assert spy.replay(mismatched.file, env)["verdict"] == "reproduced"


def test_a_failure_that_stays_in_cupys_own_runtime_leaves_no_file(spy):
    code = "import cupy, cupy_backends.cuda.libs.cudnn as cudnn; cudnn.getVersion(); cupy.empty(3)"
    run = compare(spy, [interpreter("cupy"), "-c", code], without_gpu(CUDNN8))
    assert "CUDARuntimeError" in run.stderr
    assert (run.functions, run.files) == ({"cudnnGetVersion"}, [])
    told = spy.command("run", "--", interpreter("cupy"), "-c", code, env=without_gpu(CUDNN8))
    assert "CUDARuntimeError" in told.stderr
    assert "cudnn-too-old" not in told.stderr


def bundled_folders(framework):
    """ONNX Runtime leaves it to the user to put its NVIDIA wheels on the loader's path."""
    return sorted(packages(framework).glob("nvidia/*/lib")) if framework == "onnxruntime" else []


def bundled_cudnn(framework):
    return packages(framework) / "nvidia/cudnn/lib/libcudnn.so.9"


def convolve_on_simulated_gpu(spy, framework, faults="", *script):
    # TensorFlow sees no GPU unless NVML starts, and JAX's version check wants a real driver.
    nvml = empty_library(spy, "libnvidia-ml.so.1", ["nvmlInit_v2"])
    path = ":".join(map(str, [SIMGPU, nvml.parent, *bundled_folders(framework)]))
    env = simulated(faults, LD_LIBRARY_PATH=path, JAX_SKIP_CUDA_CONSTRAINTS_CHECK=1)
    program = script or (PROGRAMS / f"{framework}_convolution.py", "--simulated")
    return compare(spy, [interpreter(framework), LAUNCHER, *program], env)


@pytest.mark.parametrize(
    ("framework", "device", "functions"),
    [
        ("onnxruntime", "CPUExecutionProvider", set()),
        ("jax", "cpu", {"cudnnGetVersion", "cudaRuntimeGetVersion"}),
        ("tensorflow", "GPUs: 0", set()),
    ],
    ids=CONVOLVING,
)
def test_falling_back_to_the_cpu_is_no_failure(spy, framework, device, functions):
    command = [interpreter(framework), PROGRAMS / f"{framework}_convolution.py"]
    run = compare(spy, command, without_gpu(*bundled_folders(framework)))
    assert (run.status, run.files) == (0, []), run.stderr
    assert run.stdout.startswith(f"{device}\ndone")
    assert run.functions >= functions
    assert run.messages == []


@pytest.mark.parametrize("framework", CONVOLVING)
def test_a_healthy_convolution_is_seen_and_unchanged(spy, framework):
    run = convolve_on_simulated_gpu(spy, framework)
    assert run.status == 0, run.stderr
    assert run.functions >= {"cudnnCreate", "cudnnBackendFinalize", "cudnnBackendExecute"}
    assert any(not name.startswith("cudnn") for name in run.functions)
    assert (run.files, run.messages) == ([], [])


@pytest.mark.parametrize("framework", CONVOLVING)
def test_a_failing_convolution_is_captured_and_reproduced(spy, framework):
    run = convolve_on_simulated_gpu(spy, framework, FAULT)
    assert run.status == 1, run.stderr
    assert run.recording["failure"]["call"] == "cudnnBackendExecute"
    assert not run.recording["failure"]["recovered"]
    assert shapes(spy, run.file) == {"x": [2, 8, 20, 20], "w": [16, 8, 3, 3], "y": [2, 16, 18, 18]}
    cudnn = bundled_cudnn(framework)
    assert spy.replay(run.file, simulated(FAULT, cudnn=cudnn))["verdict"] == "reproduced"
    assert spy.replay(run.file, simulated(cudnn=cudnn))["verdict"] == "passed"


@pytest.mark.parametrize(
    ("operator", "call"),
    [("Conv", "cudnnBackendFinalize"), ("FusedConv", "cudnnConvolutionBiasActivationForward")],
)
def test_a_fusion_that_onnx_runtime_drops_is_no_failure(spy, operator, call):
    script = PROGRAMS / "onnxruntime_fusion.py", operator
    run = convolve_on_simulated_gpu(
        spy, "onnxruntime", "dims=1x16x1x1 op=conv-* -> refuse", *script
    )
    assert re.search(rf"^{call}.* = CUDNN_STATUS_NOT_SUPPORTED$", run.log, re.M)
    assert (run.status, run.files, run.messages) == (0, [], []), run.stderr
