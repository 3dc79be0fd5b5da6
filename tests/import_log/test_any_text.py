"""Whatever people paste: error texts, descriptions of machines, and whole threads."""

import ctypes
import html
import json
import re
import subprocess
import textwrap

import pytest
from import_log.logs import imported, notes, refusal
from import_log.pastes import PASTES
from import_log.reports import ATTENTION, ENGINES, FAILED, FUSED, REPORTS, SMI, W, X, Y, hlo
from support.spy import COMMAND, CUDART, simulated


def answer(command, text):
    data = text if isinstance(text, bytes) else text.encode()
    run = subprocess.run([COMMAND, command, "--json", "-"], input=data, capture_output=True)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


def first_cause(text):
    cause = answer("explain", text)["causes"][0]
    return f"{cause['id']} {cause['confidence']}"


def facts(text):
    shown = answer("show", text)
    failure, machine = shown["failure"], shown["environment"]
    gpu = (machine["devices"] or [{}])[0]
    operations = (shown["problem"] or {}).get("operations", [])
    return {key: failure[key] for key in ("kind", "call", "status", "reason")} | {
        "attempts": len(failure.get("attempts", [])),
        "dims": [each["dims"] for operation in operations for each in operation["tensors"]]
        or [call["args"]["dimA"] for call in shown["calls"][-1:] if "dimA" in call["args"]],
        "cudnn": machine["cudnn"]["version"],
        "built_for_cuda": machine["cudnn"]["built_for_cuda"],
        "runtime": machine["runtime"]["version"],
        "driver": machine["driver"]["release"],
        "device": machine["current_device"],
        "gpu": gpu.get("name"),
        "capability": gpu.get("compute_capability"),
    }


@pytest.mark.parametrize("name", REPORTS)
def test_it_gives_the_cause_and_the_facts(spy, name):
    text, cause, wanted = REPORTS[name]
    file, _ = imported(spy, text)
    causes = answer("explain", text)["causes"]
    assert [each["evidence"] for each in answer("explain", file.read_bytes())["causes"]] == [
        each["evidence"] for each in causes
    ]
    assert f"{causes[0]['id']} {causes[0]['confidence']}" == cause
    assert wanted.get("says", "") in causes[0]["evidence"]
    assert all(str(line) in causes[0]["evidence"] for line in causes[0]["lines"])
    found = facts(text) | {"says": wanted.get("says"), "lines": causes[0]["lines"]}
    assert {key: found[key] for key in wanted} == wanted


def broken(width):
    return lambda text: "".join(
        line[at : at + width] + "\r\n"
        for line in text.splitlines()
        for at in range(0, len(line), width)
    )


def filled(text):
    return "".join(
        textwrap.fill(line, 72, break_on_hyphens=False) + "\n" for line in text.split("\n")
    )


SAVED = {
    **{name: PASTES[name] for name in ("quoted", "utf-16", "timestamps", "one line")},
    **{name: PASTES[name] for name in ("json string", "escaped markdown")},
    "no-break spaces": lambda text: text.replace(" ", "\xa0").encode("cp1252"),
    "html": html.escape,
    "curly quotes": lambda text: text.replace('"', "”").replace("'", "’"),
    "terminal": broken(80),
    "powershell": lambda text: broken(119)(text).encode("utf-16"),
    "editor": filled,
    "reply": lambda text: textwrap.indent(filled(text), "> "),
}


@pytest.mark.parametrize("way", SAVED)
def test_saving_changes_nothing(way):
    for name, (text, cause, wanted) in REPORTS.items():
        if name == "lone error record":  # The tests of logs have these.
            continue
        saved = SAVED[way](text)
        assert first_cause(saved) == cause, name
        found = facts(saved)
        assert all(found.get(key, value) == value for key, value in wanted.items()), name


@pytest.mark.parametrize(
    ("words", "capability"),
    [
        ("GPU: 2080 Ti", "7.5"),
        ("on my 1080ti", "6.1"),
        ("| GPU | 4090 |", "8.9"),
        ("an rtx3090", "8.6"),
        ("GeForce GTX 1660 SUPER", "7.5"),
        ("GeForce RTX 207...  Off", "7.5"),
        ("GeForce GTX 960M", "5.0"),
        ("Tesla V100-SXM2-32GB", "7.0"),
        ("Tesla K40c", "3.5"),
        ("8x H100", "9.0"),
        ("on a T4", "7.5"),
        ("NVIDIA A10G", "8.6"),
        ("NVIDIA L40S", "8.9"),
        ("TITAN RTX", "7.5"),
        ("GeForce GTX TITAN X", "5.2"),
        ("TITAN X (Pascal)", "6.1"),
        ("Quadro RTX 6000", "7.5"),
        ("NVIDIA RTX A6000", "8.6"),
        ("NVIDIA RTX 6000 Ada Generation", "8.9"),
        ("NVIDIA RTX PRO 6000 Blackwell", "12.0"),
        ("Jetson Orin Nano", "8.7"),
        ("NVIDIA Thor", "11.0"),
        ("GB10", "12.1"),
        ("major: 6 minor: 1", "6.1"),
        ("It works on a GTX 1080, but not on an RTX 2070.", "7.5"),
        ("It requires compute capability 8.0", None),
        ("images of 1920 x 1080, at line 3090", None),
        ("GPU memory: 4090 MiB", None),
        ("t4 = l4 + a10", None),
        ("/data/a100/run 0x7a100", None),
    ],
)
def test_gpus_are_known_by_their_market_names(words, capability):
    assert facts(f"{words}\n{FAILED}")["capability"] == capability


@pytest.mark.parametrize(
    ("package", "cuda"),
    [
        ("torch-1.12.1%2Bcu116-cp39-cp39-linux_x86_64.whl", "11.6"),
        ("pytorch 1.7.1 py3.8_cuda10.2.89_cudnn7.6.5_0", "10.2"),
        ("pytorch 0.4.0 py36_cuda90_cudnn7he774522_1", "9.0"),
        ("pytorch 2.4.0 cuda120_py311h1234567_300", "12.0"),
        ("pytorch/pytorch:1.6.0-cuda10.1-cudnn7-runtime", "10.1"),
        ("jaxlib 0.4.7+cuda11.cudnn86", "11"),
        ("cupy-cuda102 9.6.0", "10.2"),
        ("cudatoolkit 9.2 0\nCuda compilation tools, release 11.4, V11.4.48", "9.2"),
        ("nvidia-cublas-cu11 11.10.3.66\ntorch 2.1.0+cu121", "12.1"),
        ("Successfully opened dynamic library libcudart.so.10.1", "10.1"),
        ("### CUDA version\n\n11.7", "11.7"),
        ("device='cuda:0', on cuda:7", None),
    ],
)
def test_names_of_packages_give_their_cuda(package, cuda):
    assert facts(f"{package}\n{FAILED}")["runtime"] == cuda


OPENING = f"Training stops at once:\n```\n{FAILED}```\nGPU: RTX 3080\ntorch 1.8.0+cu102\n"


def test_a_thread_is_about_its_first_machine_and_conflicts_lower_the_confidence():
    agreeing = OPENING + "\n> GPU: RTX 3080\n\nSame here, on my RTX 3090 with CUDA 11.2.\n"
    assert first_cause(agreeing) == "gpu-too-new high"
    for reply in "Same on a Tesla V100.", "Try this: pip install torch==1.8.0+cu111":
        cause = answer("explain", f"{agreeing}\n{reply}\n")["causes"][0]
        assert (cause["id"], cause["confidence"]) == ("gpu-too-new", "medium")
        assert cause["lines"] == [3, 5, 6] and "Line 12 has" in cause["evidence"]


def test_a_cause_is_not_weighed_by_a_cudnn_that_the_logs_own_header_outranks():
    log = (
        "I! CuDNN (v7605) function cudnnCreate() called:\ni! Time: 2020-01-01T00:00:00.000000\n\n"
        "RuntimeError: cuDNN error: CUDNN_STATUS_ARCH_MISMATCH\nGPU: RTX 3090\n"
    )
    alone, beside = (
        answer("explain", log + more)["causes"][0] for more in ("", "cuDNN version: 8.9.2\n")
    )
    assert (alone["id"], alone["confidence"]) == ("gpu-too-new", "high") and beside == alone


def test_a_later_failure_is_less_sure_and_can_be_chosen(spy):
    thread = OPENING + "Any news?\n" * 99 + "I get: CUDA error: out of memory\n"
    causes = answer("explain", thread)["causes"]
    assert [(each["id"], each["confidence"]) for each in causes[:2]] == [
        ("gpu-too-new", "high"),
        ("out-of-memory", "medium"),
    ]
    _, recording = imported(spy, thread, "--line", 106)
    assert recording["failure"]["status"] == "cudaErrorMemoryAllocation"


def test_a_fault_of_the_machine_must_fit_the_failure():
    text = OPENING.replace("EXECUTION_FAILED", "BAD_PARAM")
    assert "gpu-too-new" not in json.dumps(answer("explain", text))


def test_with_too_little_it_guesses_and_gives_the_command_that_settles_it():
    *guesses, last = answer("explain", FAILED)["causes"]
    assert len(guesses) == 3 and last["id"] == "unknown"
    assert all(each["confidence"] == "low" and "A guess" in each["evidence"] for each in guesses)
    assert "`cudnnspy run --" in guesses[0]["fix"]


def test_a_warning_of_a_refused_plan_is_called_harmless():
    warning = "UserWarning: Plan failed with a cudnnException: CUDNN_STATUS_NOT_SUPPORTED\n"
    assert "only a warning" in answer("explain", warning)["causes"][0]["evidence"]
    assert facts(warning + FAILED)["status"] == "CUDNN_STATUS_EXECUTION_FAILED"


@pytest.mark.parametrize("command", ["explain", "show", "check"])
@pytest.mark.parametrize(
    "text",
    [
        SMI + "torch 2.1.0+cu121\nHow do I use both GPUs?\n",
        "if (status != CUDNN_STATUS_SUCCESS || error == cudaErrorNoDevice) return;\n",
        "Could not load dynamic library 'libnvinfer.so.7'; dlerror: libnvinfer.so.7: cannot open "
        "shared object file\nUnable to register cuDNN factory\n",
        "ValueError: invalid argument\nMemoryError: out of memory\n",
    ],
)
def test_text_with_no_failure_is_refused_in_a_line(spy, command, text):
    run = spy.command(command, "-", stdin=text)
    assert (run.status, run.stdout, run.stderr.count("\n")) == (2, "", 1)
    assert "holds no failure" in run.stderr


def test_nothing_personal_reaches_the_file(spy):
    planted = (
        "ada@engine7:/home/ada$ python hunter2.py\n"
        "/home/lib/hunter2/envs/ada/lib/libcudnn_cnn.so.9: undefined symbol: ada\n"
        "libada.so: cannot open shared object file\nGPU: RTX 3090 of ada\ntorch 2.1.0+ada\n"
    )
    for text, _, _ in REPORTS.values():
        named = text.replace("=node", "=engine7").replace('"x"', '"hunter2"').replace("%a", "%ada")
        kept = imported(spy, named + planted)[0].read_text()
        assert not re.findall(r"\bada\b|libada|engine7|hunter2|/home/lib", kept)
        assert "/home/.../envs/.../lib/libcudnn_cnn.so.9" in kept


def test_the_runtimes_own_words_give_its_statuses():
    runtime = ctypes.CDLL(CUDART)
    runtime.cudaGetErrorName.restype = runtime.cudaGetErrorString.restype = ctypes.c_char_p
    numbers = [1, 2, 3, 9, 34, 35, 36, 46, 98, 100, 101, 200, 209, 214, 218, 220, 221, 222, 400]
    numbers += [700, 701, 702, 709, 710, 715, 716, 719, 801, 802, 803, 804, 900, 901, 906, 999]
    for number in numbers:
        for words in runtime.cudaGetErrorString(number), b"%d" % number:
            status = facts(b"CUDA error: " + words)["status"]
            assert status == runtime.cudaGetErrorName(number).decode(), words


@pytest.mark.parametrize(
    ("target", "shapes", "operation"),
    [
        ("Forward", (Y, X, W), "conv-fwd"),
        ("BackwardInput", (X, Y, W), "conv-bwd-data"),
        ("BackwardFilter", (W, X, Y), "conv-bwd-filter"),
    ],
)
def test_xlas_convolution_replays_with_its_layouts(spy, target, shapes, operation):
    file, _ = imported(spy, "UNKNOWN: CUDNN_STATUS_EXECUTION_FAILED\n" + hlo(target, *shapes))
    for tensor in "dims=5x8x30x22 strides=5280x1x176x8", "dims=5x24x30x22 strides=15840x660x22x1":
        rule = f"op={operation} {tensor} type=half -> status"
        assert spy.replay(file, simulated(rule))["verdict"] == "reproduced"


def test_xlas_engine_is_the_files(spy):
    shown = answer("show", hlo("Forward", Y, X, W) + ENGINES)
    assert shown["problem"]["engine"]["index"] == 34
    assert [knob["value"] for knob in shown["problem"]["engine"]["knobs"]] == [1, 2]


def test_a_problem_that_is_cut_leaves_its_failure(spy):
    _, recording = imported(spy, FAILED + hlo("Forward", Y, "", ""))
    assert recording["calls"] == [] and "lacks the shapes of its operands" in notes(recording)
    assert "lacks whole JSON" in refusal(spy, FUSED[:300])


def test_the_real_cudnn_takes_what_was_imported(spy):
    file, _ = imported(spy, REPORTS["tensorflow's descriptor"][0])
    assert spy.replay(file)["verdict"] == "reproduced"
    plain = FUSED.replace("CONV_FPROP", "CONV_DGRAD").replace('"X"', '"DX"')
    plain = json.loads(plain.replace('"Y"', '"DY"').replace("true", "false"))
    plain["nodes"].pop()
    run = spy.command("check", "--json", "-", "--gpu", "a100", stdin=json.dumps(plain, indent=2))
    assert run.json["gpus"][0]["supported"] is True
    run = spy.command("check", "--json", "-", "--gpu", "t4", stdin=ATTENTION)
    assert run.json["gpus"][0]["supported"] is False


def test_the_oldest_json_has_its_tensors_in_its_nodes():
    graph = json.loads(FUSED)
    for node in graph["nodes"]:
        for side in "inputs", "outputs":
            node[side] = [
                [port, graph["tensors"][str(key)] | {"data_type": "HALF"}]
                for port, key in node[side].items()
            ]
    assert facts(json.dumps({"nodes": graph["nodes"]}))["dims"] == facts(FUSED)["dims"]


@pytest.mark.parametrize(
    "unit",
    ["block: [ thread: [ ", "undefined symbol: ", '{"context":{"compute_data_type"', "cuda 1" * 9],
)
def test_no_text_takes_quadratic_work(spy, unit):
    file = spy.folder / "text"
    file.write_text(FAILED + unit * (1_500_000 // len(unit)))
    # It takes a second or two; going over the rest from each place would take hours.
    script = 'ulimit -t 60; exec "$0" explain "$1"'
    assert spy.plain(["sh", "-c", script, COMMAND, file]).status == 0


def test_facts_far_apart_in_a_long_log_are_all_found():
    steps = "step 1 loss 0.25 and some more words to fill the line\n" * 25_000
    text = f"GPU: RTX 3080\n{steps}torch 1.8.0+cu102\n{steps}{FAILED}"
    assert answer("explain", text)["causes"][0]["lines"] == [1, 25_002, 50_003]


WINDOWS = r'OSError: [WinError %d] Error loading "C:\torch\lib\%s.dll" or one of its dependencies.'
NO_NVRTC = "UserWarning: Applied workaround for CuDNN issue, install nvrtc.so\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (WINDOWS % (126, "nvrtc64_120_0"), "missing-library high"),
        (WINDOWS % (127, "cudnn_cnn64_9"), "mixed-libraries high"),
        (
            r"Could not find module 'C:\x\cudnn64_8.dll' (or one of its dependencies)",
            "missing-library high",
        ),
        (NO_NVRTC + "RuntimeError: CUDA error: out of memory", "out-of-memory high"),
        (NO_NVRTC + "RuntimeError: CUDA error: device-side assert triggered", "earlier-fault high"),
    ],
)
def test_a_loaders_message_counts_for_what_it_says(text, cause):
    assert first_cause(text) == cause


@pytest.mark.parametrize("word", ["hf_zqTOKEN123", "zqhost.corp.example", "home/zquser/cache"])
def test_a_token_or_a_host_after_a_reason_stays_out_of_the_file(word):
    text = f"""E! CuDNN (v90100 17) function cudnnBackendFinalize() called:
e!         Error: CUDNN_STATUS_NOT_SUPPORTED; Reason: No engine is available on {word}
"""
    shown = answer("show", text)
    assert shown["failure"]["reason"].startswith("No engine is available")
    assert "zq" not in json.dumps(shown)


def test_an_address_in_a_librarys_path_stays_out_of_the_file():
    text = "/net/10.20.3.17/cuda/lib64/libcudnn_cnn_train.so.8: undefined symbol: _ZN5cudnn3cnn"
    assert "10.20" not in json.dumps(answer("show", text))
