"""Bad files, bad usage and places that cannot be written."""

import json
import re

import pytest
from support.programs import BAD_DESCRIPTOR, BAD_DESCRIPTOR_SCRIPT
from support.spy import CHECKOUT, REAL, client

GOOD = (CHECKOUT / "tests/fixtures/version1/bad-descriptor.json").read_text()


def edited(old, new):
    assert old in GOOD
    return GOOD.replace(old, new, 1)


BAD_FILES = {
    "missing": (None, "No such file"),
    "empty": ("", "is empty"),
    "cut off": (GOOD[: len(GOOD) // 2], "cut off"),
    "cut off in a string": (GOOD[:18], "cut off"),
    "text": ("Traceback (most recent call last):", "not a cudnnspy replay file"),
    "binary": ("\x7fELF\x00\x01", "not a cudnnspy replay file"),
    "other json": ('{"name": "package"}', "not a cudnnspy replay file"),
    "a list": ("[1, 2]", "not a cudnnspy replay file"),
    "newer": (edited('"version": 1', '"version": 2'), "format version is 2, newer"),
    "typo": (edited('"version": 1,', '"version": 1'), "invalid JSON at line 4"),
    "deep": ("[" * 100000, "nested"),
    "function": (edited('"fn": "cudnnCreateT', '"fn": "system'), r"calls\[0\]\.fn"),
    "parameter": (edited('"nbDims"', '"rank"'), "a parameter of cudnnSetTensorNdDescriptor"),
    "length": (edited("[0, 3, 224, 224]", "[3, 224, 224]"), "dimA: expected 4 elements"),
    "range": (edited("[0, 3, 224, 224]", "[4294967296, 3, 224, 224]"), "32-bit integer"),
    "enum": (edited('"CUDNN_DATA_FLOAT"', '"CUDNN_DATA_FLAOT"'), "expected a cudnnDataType_t"),
    "object": (edited('{"tensorDesc": "tensor1"}', '{"tensorDesc": "t"}'), "an earlier call"),
    "address": (edited('"tensor1", "dataType"', '4096, "dataType"'), "an earlier call"),
    "kind": (edited('"kind": "status"', '"kind": 5'), "failure.kind: expected status, no-engine"),
}


@pytest.mark.parametrize("command", ["show", "replay"])
@pytest.mark.parametrize("case", BAD_FILES)
def test_a_bad_file_gets_one_line_that_names_the_cause(spy, case, command):
    text, cause = BAD_FILES[case]
    file = spy.folder / "file.json"
    if text is not None:
        file.write_text(text)
    run = spy.command(command, file)
    assert (run.status, run.stdout) == (2, "")
    assert re.fullmatch(f"cudnnspy: {file}: .*{cause}.*\n", run.stderr)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "one of these commands"),
        (["repaly"], "no command repaly"),
        (["show"], "holds no cudnnspy-"),
        (["sweep"], "FILE"),
        (["show", "/"], "Is a directory"),
        (["replay", "f", "--device", "x"], "--device"),
        (["replay", "f", "--cudnn", "/absent"], "/absent"),
        (["run"], "needs a command"),
        (["run", "--sync", "--"], "needs a command"),
    ],
)
def test_bad_usage_exits_with_2(spy, arguments, cause):
    run = spy.command(*arguments)
    assert run.status == 2
    assert cause in run.stderr and run.stderr.count("\n") == 1


def test_a_library_that_is_not_cudnn_is_cannot_run(spy):
    result = spy.replay(
        spy.write(json.loads(GOOD)), {}, "--cudnn", spy.compile("a.so", "", "-shared")
    )
    assert result["verdict"] == "cannot-run"
    assert "is not cuDNN" in result["message"]


def test_a_file_with_only_the_fixed_keys_replays(spy):
    whole = json.loads(GOOD)
    least = {key: whole[key] for key in ("format", "version", "calls")}
    assert spy.replay(spy.write(least | {"failure": {"kind": "status"}}))["verdict"] == "reproduced"


def test_standard_input_with_windows_line_ends_and_a_byte_order_mark(spy):
    assert spy.command("replay", "-", stdin="\ufeff" + GOOD.replace("\n", "\r\n")).status == 1


@pytest.mark.parametrize("command", ["show", "replay"])
def test_text_from_a_file_cannot_drive_the_terminal(spy, command):
    recording = json.loads(GOOD)
    nasty = "a\x1b[2J\x07\u009b\u202e{}\nforged"
    recording["failure"] |= dict.fromkeys(["reason", "call", "status", "time"], nasty)
    recording["environment"]["cudnn"]["path"] = recording["recent"][0] = nasty
    output = spy.command(command, spy.write(recording)).stdout
    assert r"a\x1b[2J\x07\xc2\x9b\xe2\x80\xae{}\nforged" in output
    assert not re.search("[\x1b\x07\u009b\u202e]|^forged", output, re.M)


def test_a_serialized_plan_loads_only_with_trust(spy):
    program = client("""
        cudnn = Cudnn()
        plan = cudnn.descriptor("EXECUTION_PLAN")
        cudnn.set(plan, "EXECUTION_PLAN_JSON_REPRESENTATION", "CHAR", *b"{}")
        cudnn.cudnnBackendFinalize(plan)
    """)
    file = spy.shim(program).files[0]
    assert "--trust" in spy.replay(file)["message"]
    padded = spy.folder / "padded.json"
    padded.write_text(file.read_text().replace('_REPRESENTATION"', '_REPRESENTATION\\u0000"'))
    assert spy.command("replay", padded).status == 2
    file.write_text(
        file.read_text().replace('"CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION"', "405")
    )
    assert "--trust" in spy.replay(file)["message"]
    assert spy.replay(file, REAL, "--trust")["verdict"] == "reproduced"


@pytest.mark.parametrize("folder", ["/proc/cudnnspy", "/dev/null/files"])
def test_an_unwritable_folder_falls_back_to_the_temporary_one(spy, folder):
    run = spy.shim(BAD_DESCRIPTOR, CUDNNSPY_DIR=folder, TMPDIR=spy.folder)
    [file] = spy.folder.glob("cudnnspy-*.json")
    assert f"cannot write to {folder}" in run.stderr
    assert f"{file}, in the temporary folder instead" in run.stderr
    assert (run.status, run.stdout) == (1, spy.plain(BAD_DESCRIPTOR).stdout)


def test_a_file_that_does_not_fit_is_reported_and_leaves_no_part(spy):
    run = spy.shim(["bash", "-c", 'ulimit -f 1; exec "$0"', *BAD_DESCRIPTOR], TMPDIR=spy.folder)
    assert (run.status, run.files) == (1, [])
    assert "File too large" in run.stderr and "is lost" in run.stderr
    assert list(spy.folder.rglob("*.tmp")) == []


def test_the_folder_is_created_and_takes_the_job_and_rank(spy):
    run = spy.shim(BAD_DESCRIPTOR, CUDNNSPY_DIR="it's/%j/%r", SLURM_JOB_ID=77, RANK=3)
    assert run.file.parent.parts[-3:] == ("it's", "77", "3")
    assert "/it'\\''s/77/3/" in run.stderr


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("CUDNNSPY_MAX_FILES", "many", "ignoring CUDNNSPY_MAX_FILES=many"),
        ("CUDNNSPY_IDENTIFY", "yes", "ignoring CUDNNSPY_IDENTIFY=yes"),
        ("CUDNNSPY_LOG", "/proc/log", "cannot write /proc/log"),
    ],
)
def test_a_bad_setting_gets_one_warning(spy, name, value, message):
    run = spy.shim(BAD_DESCRIPTOR_SCRIPT, **{name: value})
    assert run.stderr.count(message) == 1
    assert len(run.files) == 1


def test_a_broken_stderr_does_not_end_the_application(spy):
    program = client("""
        import os, signal
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        reader, writer = os.pipe()
        os.dup2(writer, 2)
        os.close(reader)
        Cudnn().tensor(0, 1, 1)
    """)
    run = spy.shim(program)
    assert (run.status, len(run.files)) == (0, 1)


def test_a_file_names_nobody(spy):
    home = spy.folder / "scratch/ada_lovelace/lib"
    library = spy.compile("libcublas.so.13", "", "-shared")
    home.mkdir(parents=True)
    library = library.rename(home / library.name)
    program = [*client(f"ctypes.CDLL('{library}'); Cudnn().tensor(0, 1, 1)"), "--token=hunter2"]
    planted = {
        "USER": "ada_lovelace",
        "HOSTNAME": "engine7",
        "API_KEY": "hunter2",
        "RANK": "hunter2",
    }
    text = spy.shim(program, **planted, CUDA_VISIBLE_DEVICES="GPU-8932f937").file.read_text()
    assert "<folder 1>/libcublas.so.13" in text
    assert not re.search('ada_lovelace|engine7|hunter2|8932f937|"host"', text)
