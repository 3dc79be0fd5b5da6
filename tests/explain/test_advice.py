"""Advice fits the framework, and a missing fact is no evidence. Captured files are edited."""

import copy
import re
import shlex

import pytest
from explain.diagnose import causes_in, check, scene
from support.spy import BUILD, python, simulated

CONV = "Layer(Gpu()).forward()"
FAILS = "op=* -> status"
FULL = "g = Gpu(); l = Layer(g); g.leave_free(MIB); l.forward()"
SHORT = "l = Layer(Gpu()); l.size = l.size_for(1) - 1; l.forward(1)"
LIBRARIES = {"PyTorch": "libtorch_cuda.so", "JAX": "xla_cuda_plugin.so", "MXNet": "libmxnet.so"}


def under(framework, recording, caller=None):
    recording["environment"]["frameworks"] = [{"name": framework}]
    recording["stack"]["native"] = [f"{caller or LIBRARIES[framework]}+0x10"]
    return recording


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        (CONV, {"PyTorch": "cudnn.enabled = False", "MXNet": "cudnn_off=True"}),
        (SHORT, {"PyTorch": "PyTorch's doing", "MXNet": "MXNet's doing"}),
        ("Gpu().attend()", {"PyTorch": "enable_cudnn_sdp(False)", "JAX": 'implementation="xla"'}),
        (FULL, {"PyTorch": "set_per_process_memory_fraction", "JAX": "PREALLOCATE=false"}),
    ],
    ids=["convolution", "workspace", "attention", "memory"],
)
def test_each_framework_gets_its_own_advice_and_no_others(spy, code, advice):
    recording = spy.shim(scene(code), simulated(FAILS)).recording
    for framework in advice:
        fix = causes_in(spy, spy.write(under(framework, recording)))[0]["fix"]
        assert {name for name, words in advice.items() if words in fix} == {framework}, fix


def test_a_frameworks_switch_is_not_offered_for_a_call_that_went_past_it(spy):
    recording = spy.shim(scene(CONV), simulated(FAILS)).recording
    file = spy.write(under("PyTorch", recording, caller="_compiled_module.so"))
    assert "torch." not in causes_in(spy, file)[0]["fix"]


def test_a_gradient_that_fails_to_accumulate_gets_a_switch_that_the_caller_has(spy):
    machine = simulated("op=conv-bwd-filter beta=1 -> status", devices="v100")
    recording = spy.shim([BUILD / "samples/reference/conv1d_accumulate"], machine).recording

    def fix(framework, caller=None):
        return causes_in(spy, spy.write(under(framework, recording, caller)))[0]["fix"]

    assert "`grad_req='write'`, which makes beta = 0" in fix("MXNet")
    assert "beta" not in fix("PyTorch")
    assert "a new buffer with beta = 0" in fix("PyTorch", caller="_compiled_module.so")


@pytest.mark.parametrize("devices", ["h100", "h100,h100"])
def test_advice_to_try_another_gpu_can_be_followed(spy, devices):
    machine = simulated("op=* device=0 -> status", devices=devices)
    fix = causes_in(spy, spy.shim(scene(CONV), machine).file)[0]["fix"]
    [command] = re.findall("`cudnnspy (replay .*?)`", fix)
    run = spy.command(*shlex.split(command), env=machine)
    assert ("reproduced" in run.stdout, "passed" in run.stdout) == (True, "," in devices)


def wheel_of_jax(spy, metadata):
    """A stand-in that asks for cuDNN's version and gives up, as jaxlib does."""
    packages = spy.folder / "site-packages"
    for name in ("jaxlib", "jax_cuda12_plugin"):
        (packages / f"{name}-0.7.2.dist-info").mkdir(parents=True)
    (packages / "jax_cuda12_plugin-0.7.2.dist-info/METADATA").write_text(metadata)
    library = spy.compile("site-packages/jaxlib/_jax.so", "", "-shared")
    return f"ctypes.CDLL('{library}'); g = Gpu(); g.cudnnGetVersion(); "


@pytest.mark.parametrize(
    ("needs", "then", "said"),
    [
        (">=9.13.1.26", "exit(1)", "JAX was built for cuDNN 9.13.1, and found 9.10.1"),
        ("", "exit(1)", "cudnn-too-old (low"),
        (">=9.13.1.26", "exit(0)", None),
        (">=9.13.1.26", "g.handle; exit(1)", None),
    ],
)
def test_a_framework_that_gives_up_after_asking_for_the_version(spy, needs, then, said):
    program = wheel_of_jax(spy, f'Requires-Dist: nvidia-cudnn-cu12<10.0,{needs}; extra == "a"\n')
    run = spy.command("run", "--", *scene(program + then), env=simulated(versions="cudnn=91001"))
    assert said in " ".join(run.stderr.split()) if said else run.stderr == ""
    if run.files:
        check(causes_in(spy, run.file), "cudnn-too-old", "high", "9.13")


@pytest.mark.parametrize(
    ("library", "has_driver", "is_guessed"),
    [
        ("jaxlib/_jax.so", True, True),
        ("jaxlib/_jax.so", False, False),
        ("cupy/_core/core.so", True, False),
        ("cupy/_core/core.so", False, False),
        ("own.so", True, False),
    ],
)
def test_asking_for_the_version_is_a_sign_only_in_a_framework_that_checks_it(
    spy, library, has_driver, is_guessed
):
    (spy.folder / "site-packages" / library).parent.mkdir(parents=True)
    program = [
        "import ctypes",
        f"ctypes.CDLL('{spy.compile(f'site-packages/{library}', '', '-shared')}')",
        *([f"ctypes.CDLL('{BUILD}/simgpu/libcuda.so.1')"] if has_driver else []),
        "ctypes.CDLL('libcudnn.so.9').cudnnGetVersion()",
        "exit(1)",
    ]
    run = spy.command("run", "--", *python("\n".join(program)))
    assert (run.status, run.files) == (1, [])
    assert "cudnn-too-old (low" in run.stderr if is_guessed else run.stderr == ""


FACTS = [
    *(("environment", key) for key in ("devices", "current_device", "free_memory", "libraries")),
    *(("environment", key) for key in ("cudnn", "runtime", "driver")),
    ("environment", "cudnn", "built_for_cuda"),
    *((key,) for key in ("environment", "stack", "recent")),
]
RANK = {"low": 0, "medium": 1, "high": 2}


def without(recording, *facts):
    recording = copy.deepcopy(recording)
    for *path, last in facts:
        part = recording
        for key in path:
            part = part.get(key, {})
        part.pop(last, None)
    return recording


@pytest.mark.parametrize(
    ("code", "fault", "settings"),
    [
        (CONV, FAILS, {}),
        (CONV, "op=* -> status=BAD_PARAM", {}),
        (CONV, "op=* -> status=INTERNAL_ERROR_COMPILATION_FAILED", {}),
        (CONV, "op=* -> status=SUBLIBRARY_LOADING_FAILED", {}),
        (CONV, FAILS, {"devices": "rtx5090", "versions": "cudnn=90501,cudnn-cudart=12060"}),
        ("Gpu().create()", "fn=cudnnCreate -> status=NOT_INITIALIZED", {}),
        ("g = Gpu(); Layer(g).forward(); g.wait()", "op=* -> late", {}),
        ("exit(Gpu().launch('k'))", "kernel=* -> status=cudaErrorNoKernelImageForDevice", {}),
    ],
)
def test_taking_facts_away_makes_no_cause_likelier(spy, code, fault, settings):
    recording = spy.shim(scene(code), simulated(fault, **settings)).recording
    whole = {each["id"]: RANK[each["confidence"]] for each in causes_in(spy, spy.write(recording))}
    bare = [("environment",), ("stack",), ("recent",), ("suspects",)]
    no_calls = without(recording, *bare) | {"calls": [], "buffers": [], "unseen": []}
    no_calls["stated"] = [{"fact": "status", "value": recording["failure"]["status"], "line": 1}]
    for poorer in [
        *(without(recording, fact) for fact in FACTS),
        without(recording, *bare),
        no_calls,
    ]:
        for cause in causes_in(spy, spy.write(poorer)):
            assert RANK[cause["confidence"]] <= whole.get(cause["id"], 0), cause
            assert not re.search(r"\(\)| 0 B| \.|  ", cause["evidence"]), cause
