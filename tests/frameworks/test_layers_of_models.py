"""A failure in PyTorch is given the user's line and the module's path."""

import itertools
import signal

import pytest
from frameworks.comparison import PROGRAMS
from support.spy import BUILD, TORCH_PYTHON, simulated, torch_script

pytestmark = pytest.mark.downloads

PROGRAM = PROGRAMS / "layers.py"


def line_of(mark):
    lines = PROGRAM.read_text().splitlines()
    return 1 + next(number for number, line in enumerate(lines) if line.endswith(f"# {mark}"))


def in_block(layer, backward=True):
    frame = {"file": "layers.py", "line": line_of("block"), "function": "forward"}
    names = {"candidates": layer} if isinstance(layer, list) else {"layer": layer}
    return (
        {"frame": frame, "layer_type": "Conv2d"} | names | ({"backward": True} if backward else {})
    )


def places(run):
    found = [recording["place"] for recording in run.recordings]
    return [{"frame": place.pop("frames")[0], **place} for place in found]


def check_places(spy, cases, **variables):
    """Each case is a name, which of its cuDNN launches fails, and the place of that."""
    names, launches, expected = zip(*cases)
    faults = "; ".join(f"launch={n} -> status" for n in itertools.accumulate(launches))
    run = spy.shim(torch_script(PROGRAM, *names), simulated(faults), **variables)
    assert run.status == 0, run.stderr
    assert list(zip(names, places(run))) == list(zip(names, expected)), run.stderr


# A block has one launch forward, and two backward.
SECOND = in_block("blocks.1.conv")


def test_the_one_among_identical_layers(spy):
    caller = {"file": "layers.py", "line": line_of("sequential"), "function": "compiled_sequential"}
    check_places(
        spy,
        [
            ("plain", 3, in_block("blocks.2.conv", backward=False)),
            ("plain", 4 + 6, SECOND),
            ("autocast", 4 + 5, SECOND),
            ("one_thread", 4 + 6, SECOND),
            ("checkpointed", 4 + 9, SECOND),
            ("checkpointed", 4 + 7, in_block("blocks.1.conv", backward=False)),
            ("reentrant", 4 + 9, SECOND),
            ("ddp", 4 + 6, SECOND),
            ("shared", 4 + 6, in_block(["blocks.1.conv", "blocks.2.conv"])),
            ("compiled", 3, in_block("blocks.2.conv", backward=False)),
            ("compiled", 4 + 6, SECOND),
            ("each_block_compiled", 4 + 6, SECOND),
            ("compiled_sequential", 4 + 6, in_block("1") | {"frame": caller}),
        ],
    )


@pytest.mark.full
def test_in_code_that_inductor_generated(spy):
    check_places(
        spy,
        [("inductor", 3, in_block("blocks.2.conv", backward=False)), ("inductor", 4 + 6, SECOND)],
        TORCHINDUCTOR_CACHE_DIR=spy.folder / "inductor",
        TRITON_CACHE_DIR=spy.folder / "triton",
        TORCHINDUCTOR_COMPILE_THREADS=1,
        TORCHINDUCTOR_USE_STATIC_CUDA_LAUNCHER=0,  # It needs cuModuleLoad.
    )


def search_with(spy, faults, mode, gpu="rtx2080ti"):
    program = torch_script(PROGRAMS / "refused_layer.py", mode)
    return spy.shim(program, simulated(faults, devices=gpu))


@pytest.mark.parametrize("mode", ["heuristics", "benchmark"])
@pytest.mark.parametrize("operation", ["conv-fwd", "conv-bwd-filter"])
def test_a_layer_with_no_engine_is_named_before_python_goes_on(spy, mode, operation):
    run = search_with(spy, f"op={operation} dims=16x8x3x3 -> refuse", mode)
    assert run.recording["failure"]["kind"] == "no-engine"
    place = run.recording["place"]
    assert (place["layer"], place.get("backward", False)) == ("1", operation != "conv-fwd")
    assert "searched" in run.stdout


def test_so_is_attention(spy):
    run = search_with(spy, "op=attention-fwd -> refuse", "attention", gpu="a100")
    assert {(each["place"]["layer"], each["place"]["layer_type"]) for each in run.recordings} == {
        ("1", "Attention")
    }


def test_so_is_a_layer_whose_graph_went_before_its_plans(spy):
    place = search_with(spy, "op=conv-fwd -> refuse", "fallback").recording["place"]
    assert (place["layer"], place["layer_type"]) == ("1", "Fallback")


def test_a_search_that_finds_an_engine_runs_no_python(spy):
    run = search_with(spy, "op=conv-* engine=*[1-9] -> refuse", "benchmark")
    assert (run.status, run.stdout, run.files) == (0, "", [])


def test_after_a_crash_in_a_python_that_ignores_its_environment(spy):
    _, *script = torch_script(PROGRAM, "plain")
    isolated = [TORCH_PYTHON, "-I", "-X", f"pycache_prefix={BUILD / 'pycache'}", *script]
    run = spy.command("run", "--", *isolated, env=simulated("launch=10 -> segv"))
    assert (run.status, places(run)) == (-signal.SIGSEGV, [SECOND])
    assert f"backward pass of blocks.1.conv (Conv2d), layers.py:{line_of('block')}" in run.stderr


def test_an_assertion_is_traced_to_the_embedding_and_not_to_the_last_kernel(spy):
    faults = "kernel=*ndexSelect*|*gather* -> late=cudaErrorAssert"
    run = spy.shim(torch_script(PROGRAM, "bad_index"), simulated(faults))
    assert all(each["place"]["frames"] for each in run.recording["suspects"])
    where = spy.command("explain", "--json", run.file).json["where"]
    first, *others = where["suspects"]
    assert (first["likelihood"], first["place"]["layer_type"]) == ("likely", "Embedding")
    assert first["place"]["frames"][0]["line"] == line_of("lookup")
    assert {each["likelihood"] for each in others} == {"unlikely"}
    assert (where["only_noticed"], where["place"]["frames"][0]["line"]) == (True, line_of("wait"))


@pytest.mark.full
def test_pytorch_can_be_left_unasked(spy):
    program = torch_script(PROGRAM, "plain")
    run = spy.command("run", "--no-layers", "--", *program, env=simulated("launch=3 -> status"))
    assert places(run) == [{"frame": SECOND["frame"]}]
