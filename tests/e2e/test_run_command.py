import shutil
import signal
import subprocess

import pytest
from support.programs import BAD_DESCRIPTOR
from support.running import running
from support.spy import COMMAND, CUDART, CUDNN, SHIM, client, environment, simulated


def test_it_preloads_the_shim_and_lists_the_files(spy):
    run = spy.command(
        "run", "--dir", "out", "--", "bash", "-c", 'cd /; "$0"; "$0"', *BAD_DESCRIPTOR
    )
    assert (run.status, run.stdout) == (1, spy.plain(BAD_DESCRIPTOR).stdout * 2)
    assert [file.parent.name for file in run.files] == ["out", "out"]
    assert "2 replay files" in run.stderr
    assert all(f"cudnnspy show {file}" in run.stderr for file in run.files)


def test_arguments_and_input_reach_the_command_unchanged(spy):
    words = ["--json", "[a,b]", "", "--", "-h"]
    run = spy.command(
        "run", "--", "bash", "-c", 'cat; printf "<%s>" "$@"', "bash", *words, stdin="in"
    )
    assert run.stdout == "in" + "".join(f"<{word}>" for word in words)


@pytest.mark.parametrize(("script", "status"), [("exit 0", 0), ("exit 37", 37), ("kill -9 $$", -9)])
def test_it_ends_as_the_command_did(spy, script, status):
    assert spy.command("run", "--", "bash", "-c", script).status == status


def test_a_missing_command_is_named(spy):
    run = spy.command("run", "--", "absent")
    assert (run.status, run.stderr) == (
        127,
        "cudnnspy: cannot run absent: No such file or directory\n",
    )


@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1])
def test_it_passes_signals_on(sent):
    script = f"trap 'exit 55' {sent.value}; echo ready; while :; do sleep 0.05; done"
    command = [COMMAND, "run", "--", "bash", "-c", script]
    with running(command, stdout=subprocess.PIPE, env=environment()) as process:
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(sent)
        assert process.wait(timeout=30) == 55


def test_it_works_from_a_folder_with_a_space(spy):
    for file in (COMMAND, SHIM):
        (spy.folder / "my tools" / file.parent.name).mkdir(parents=True)
        shutil.copy(file, spy.folder / "my tools" / file.parent.name)
    run = spy.plain([spy.folder / "my tools/bin/cudnnspy", "run", "--", *BAD_DESCRIPTOR])
    assert len(run.files) == 1


def test_a_healthy_run_is_silent(spy):
    run = spy.command("run", "--", *client("Cudnn().tensor(1, 1, 1)"))
    assert (run.status, run.stderr, run.files) == (0, "", [])


def test_it_says_when_a_library_was_loaded_but_no_call_was_seen(spy):
    source = 'extern "C" long cudnnGetVersion(); extern "C" long f() { return cudnnGetVersion(); }'
    library = spy.compile("libclient.so", source, "-shared", CUDNN)
    run = spy.command(
        "run", "--", *client(f"import os; ctypes.CDLL('{library}', os.RTLD_DEEPBIND).f()")
    )
    assert "libcudnn.so.9 was loaded, but no call to it was seen" in run.stderr


def test_it_says_when_none_was_loaded_and_why(spy):
    broken = spy.folder / "lib"
    broken.mkdir()
    for major in "789":
        (broken / f"libcudnn.so.{major}").write_text("not a library")
    run = spy.command("run", "--", *client("Cudnn()"), env={"LD_LIBRARY_PATH": broken})
    assert "no CUDA library was loaded; the loader cannot load cuDNN" in run.stderr
    assert "file too short" in run.stderr.partition("cudnnspy: diagnosis")[0].splitlines()[-1]


def test_it_says_when_the_shim_could_not_be_loaded(spy):
    run = spy.command("run", "--", spy.compile("static", "int main() {}", "-static"))
    assert "the shim was not loaded" in run.stderr


@pytest.mark.parametrize(("ending", "files"), [("return 0", 0), ("return 1", 1), ("abort()", 1)])
def test_a_hidden_cudnn_still_leaves_the_environment_when_the_command_fails(spy, ending, files):
    source = f"""
        #include <cuda_runtime_api.h>
        #include <cstdlib>
        char kernels[40 << 20];
        const char* text = "CUDNN_UNKNOWN_STATUS";
        int main() {{ void* p; cudaMalloc(&p, 8); {ending}; }}"""
    program = spy.compile("framework", source, CUDART)
    run = spy.command("run", "--", program, env=simulated(devices="rtx2080ti"))
    assert "framework has cuDNN linked into it" in run.stderr
    assert len(run.files) == files
    for recording, file in zip(run.recordings, run.files):
        assert recording["environment"]["devices"][0]["compute_capability"] == "7.5"
        assert recording["environment"]["runtime"]["version"] == "13.0"
        assert spy.replay(file)["verdict"] == "cannot-run"


def test_it_says_when_a_command_fails_with_no_runtime_in_sight(spy):
    run = spy.command("run", "--", *client("Cudnn().tensor(1, 1, 1); exit(1)"))
    assert "no CUDA runtime was loaded" in run.stderr
