"""However a process ends, the failure that ended it has a file."""

import json
import signal
import subprocess

import pytest
from explain.diagnose import scene
from support.programs import BAD_DESCRIPTOR, failing_call
from support.running import running, wait_until
from support.spy import COMMAND, CUDNN, SHIM, client, environment, python, simulated

START = "import os, signal\nlibc, gpu = ctypes.CDLL(None), Gpu()\n"
MACHINE = simulated("op=conv-fwd -> refuse; kernel=bad -> status=cudaErrorInvalidConfiguration")
OUT_OF_MEMORY = "gpu.runtime.cudaMalloc(byref(c_void_p()), 1 << 40)"
PENDING = {
    "cudnnBackendFinalize": "gpu.convolve_on_backend()",
    "cudaMalloc": OUT_OF_MEMORY,
    "cudaLaunchKernel": "gpu.launch('bad')",
}
FALSE = "b'/bin/false', b'false', None"
ENDINGS = {
    "exit": "exit(1)",
    "_exit": "os._exit(1)",
    "_Exit": "libc._Exit(1)",
    "quick_exit": "libc.quick_exit(1)",
    "abort": "os.abort()",
    "segfault": "ctypes.string_at(8)",
    "faulthandler": "import faulthandler; faulthandler.enable(); ctypes.string_at(8)",
    "raise": "signal.raise_signal(signal.SIGTERM)",
    "kill": "os.kill(os.getpid(), signal.SIGKILL)",
    "another's signal": "os.system(f'kill -TERM {os.getpid()}')",
    "a rare signal": "os.system(f'kill -{signal.SIGRTMIN:d} {os.getpid()}')",
    "Ctrl-C": "raise KeyboardInterrupt",
    "execv": "os.execv('/bin/false', ['false'])",
    "execve": "os.execve('/bin/false', ['false'], {})",
    "fexecve": "os.execve(os.open('/bin/false', os.O_RDONLY), ['false'], {})",
    "execlp": f"libc.execlp({FALSE})",
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_pending_failures_get_their_files_and_notices(spy, ending):
    program = scene(START + "\n".join([*PENDING.values(), ENDINGS[ending]]))
    run = spy.shim(program, MACHINE)
    assert run.status == spy.plain(program, MACHINE).status != 0
    assert [recording["failure"]["call"] for recording in run.recordings] == list(PENDING)
    assert all(run.stderr.count(f"wrote {file}") == 1 for file in run.files)


@pytest.mark.parametrize("call", PENDING)
def test_so_do_they_when_another_process_kills_this_one(spy, call):
    # Only a refusal is not on disk by the time its call returns.
    wait = "import glob\nwhile not glob.glob('cudnnspy-*'): pass\n" if "cudnn" in call else ""
    kill = "os.system(f'kill -KILL {os.getpid()}')"
    run = spy.shim(scene(f"{START}{PENDING[call]}\n{wait}{kill}"), MACHINE, timeout=60)
    assert (run.status, run.recording["failure"]["call"]) == (-signal.SIGKILL, call)


@pytest.mark.parametrize(
    "call",
    [
        "execl(b'/bin/sh', b'sh', b'-c', script, b'a', b'b', None)",
        "execlp(b'sh', b'sh', b'-c', script, b'a', b'b', None)",
        "execle(b'/bin/sh', b'sh', b'-c', script, b'a', b'b', None, listed(b'V=given'))",
        "execvp(b'sh', listed(b'sh', b'-c', script, b'a', b'b'))",
        "execvpe(b'sh', listed(b'sh', b'-c', script, b'a', b'b'), listed(b'V=given'))",
        "execl(b'/absent', b'absent', None)",
    ],
)
def test_exec_passes_on_what_it_was_given(spy, call):
    program = python(f"""
import ctypes
listed = lambda *words: (ctypes.c_char_p * (len(words) + 1))(*words)
script = b'echo $0 $1 $V'
print(ctypes.CDLL(None, use_errno=True).{call}, ctypes.get_errno())""")
    assert spy.shim(program, V="own").stdout == spy.plain(program, V="own").stdout != ""


def test_the_default_actions_are_back_once_nothing_can_be_lost(spy):
    program = client("""
        import time
        caught = lambda: open("/proc/self/status").read().split("SigCgt:")[1].split()[0][-8:]
        conv = Convolution(Cudnn(), Runtime())
        before = caught()
        conv.workspace_size(0)
        assert caught() != before
        conv.run(algo=1)
        while caught() != before:
            time.sleep(0.01)
    """)
    assert spy.shim(program, simulated("algo=0 -> refuse")).status == 0


@pytest.mark.parametrize("how", ["signal(SIGTERM, own)", "replaced_by_sigaction(SIGTERM)"])
def test_a_handler_that_is_installed_meanwhile_finds_the_default_action(spy, how):
    source = f"""
        #include <csignal>
        void own(int) {{}}
        sighandler_t replaced_by_sigaction(int number) {{
          struct sigaction action = {{{{own}}}}, old;
          sigaction(number, &action, &old);
          return old.sa_handler;
        }}
        extern "C" int finds_default() {{ return {how} == SIG_DFL; }}"""
    library = spy.compile("libhandler.so", source, "-shared")
    code = f"{START}gpu.convolve_on_backend(); print(ctypes.CDLL('{library}').finds_default())"
    assert spy.shim(scene(code), MACHINE).stdout == "1\n"


@pytest.mark.parametrize("ending", ["_exit(7)", "exit(7)", "signal(n, SIG_DFL), raise(n)"])
def test_a_crash_is_written_though_a_later_handler_keeps_it_to_itself(spy, ending):
    source = f"""
        #include <cudnn.h>
        #include <unistd.h>
        #include <csignal>
        #include <cstdlib>
        int main() {{
          cudnnTensorDescriptor_t tensor;
          cudnnCreateTensorDescriptor(&tensor);
          int ones[] = {{1, 1, 1}};
          cudnnSetTensorNdDescriptor(tensor, CUDNN_DATA_FLOAT, 3, ones, ones);
          signal(SIGSEGV, [](int n) {{ {ending}; }});
          cudnnSetTensorNdDescriptor(tensor, CUDNN_DATA_FLOAT, 3, nullptr, nullptr);
        }}"""
    program = [spy.compile("app", source, CUDNN)]
    run = spy.shim(program)
    assert (run.status, run.recording["failure"]["signal"]) == (
        spy.plain(program).status,
        "SIGSEGV",
    )


@pytest.mark.parametrize(
    "then",
    [
        "gpu.floats(2)",
        "gpu.runtime.make('cudaMallocHost', 8)",
        "gpu.floats(2); gpu.launch('save'); Layer(gpu).forward()",
        # As PyTorch's allocator does, which frees its cache and asks again.
        "held = gpu.floats(1 << 33); gpu.runtime.cudaMalloc(byref(c_void_p()), 60 << 30)\n"
        "gpu.runtime.cudaFree(held); gpu.runtime.make('cudaMalloc', 60 << 30)",
    ],
    ids=["smaller", "on the host", "work", "a retry of another"],
)
def test_a_fatal_allocation_is_not_hidden_by_the_clean_up(spy, then):
    run = spy.shim(scene(f"{START}{OUT_OF_MEMORY}\n{then}\nexit(1)"), simulated())
    assert failing_call(run.recording)["args"]["size"] == 1 << 40
    assert spy.command("explain", "--json", run.file).json["causes"][0]["id"] == "out-of-memory"
    assert not run.recording["failure"]["recovered"]


def test_nor_by_a_clean_up_that_fails(spy):
    code = f"{START}{OUT_OF_MEMORY}; gpu.floats(2); exit(gpu.runtime.cudaFree(c_void_p(8)))"
    run = spy.shim(scene(code), simulated())
    result = spy.command("explain", "--json", run.files[0].parent).json
    assert (result["files"], result["causes"][0]["id"]) == (2, "out-of-memory")


def test_nor_by_the_same_size_once_the_failed_work_has_been_freed(spy):
    code = """
held = gpu.floats(1 << 33)
for _ in range(2): gpu.runtime.cudaMalloc(byref(c_void_p()), 60 << 30)
gpu.runtime.cudaFree(held); gpu.runtime.make("cudaMalloc", 60 << 30); exit(1)"""
    assert spy.shim(scene(START + code), simulated()).recording["failure"]["count"] == 2


@pytest.mark.parametrize("status", [0, 1])
def test_a_workers_allocation_gets_its_file_if_the_job_fails(spy, status):
    worker = scene(START + OUT_OF_MEMORY)
    job = "sh", "-c", f'"$@"; exit {status}', "sh", *worker
    run = spy.command("run", "--", *job, env=simulated())
    assert (len(run.files), "out-of-memory" in run.stderr) == (status, status == 1)


@pytest.mark.parametrize(
    ("limit", "kept"), [(1, [40]), (2, [1, 40]), (20, [*range(1, 11), *range(31, 41)])]
)
def test_at_the_limit_the_first_and_the_latest_failures_keep_their_files(spy, limit, kept):
    program = client("for size in range(1, 41): Cudnn().tensor(0, size, 1)")
    run = spy.shim(program, CUDNNSPY_MAX_FILES=limit)
    assert [failing_call(recording)["args"]["dimA"][1] for recording in run.recordings] == kept
    assert all(f"wrote {file}" in run.stderr for file in run.files)


def test_files_that_signals_asked_for_do_not_keep_a_failure_out(spy):
    program = client("""
        import os, signal
        Cudnn().tensor(1, 1, 1); os.kill(os.getpid(), signal.SIGUSR1); Cudnn().tensor(0, 1, 1)
    """)
    run = spy.shim(program, CUDNNSPY_SIGNAL="USR1", CUDNNSPY_MAX_FILES=1)
    assert [recording["failure"]["kind"] for recording in run.recordings] == ["requested", "status"]


def test_a_file_that_no_folder_takes_can_be_read_from_the_output(spy):
    run = spy.shim(BAD_DESCRIPTOR, CUDNNSPY_DIR="/proc/none", TMPDIR="/proc/none")
    causes = spy.command("explain", "--json", "-", stdin=run.stderr).json["causes"]
    assert (run.files, causes[0]["id"]) == ([], "invalid-value")


FAIL = "Cudnn().tensor(0, 1, 1)"
IN_A_CHILD = f"subprocess.run([sys.executable, '-c', 'from support.client import *; {FAIL}']"


@pytest.mark.parametrize("folder", ["", "out/%r"])
@pytest.mark.parametrize("under", ["run", "preload"])
@pytest.mark.parametrize(
    "move",
    [
        f"os.chdir(other); {FAIL}",
        f"{IN_A_CHILD}, cwd=other)",
        f"os.chdir(other); {IN_A_CHILD})",
        f"os.chdir(other); os.wait() if os.fork() else ({FAIL}, os._exit(0))",
    ],
    ids=["itself", "a child", "itself and a child", "itself and a fork"],
)
def test_files_go_where_the_command_started(spy, move, under, folder):
    start = spy.folder / "100%p %%"
    start.mkdir()
    program = client(f"""
        import os, subprocess, sys, tempfile
        with tempfile.TemporaryDirectory() as other: {move}
    """)
    options = ["--log", "log", *(["--dir", folder] if folder else [])]
    variables = {"LD_PRELOAD": SHIM, "CUDNNSPY_DIR": folder, "CUDNNSPY_LOG": "log"}
    if under == "run":
        program, variables = [COMMAND, "run", *options, "--", *program], {}
    subprocess.run(program, cwd=start, env=environment(simulated(), variables), check=True)
    [file] = spy.folder.rglob("cudnnspy-*.json")
    assert file.parent == start / folder.replace("%r", "0")
    assert "BAD_PARAM" in (start / "log").read_text()


def test_a_draft_is_announced_when_a_signal_ends_a_job_that_prints_its_files(spy):
    program = scene(f"{START}{OUT_OF_MEMORY}\nopen('ready', 'w'); signal.pause()")
    env = environment(simulated(), {"LD_PRELOAD": SHIM, "CUDNNSPY_PRINT": 1})
    with running(program, env=env, cwd=spy.folder, stderr=subprocess.PIPE, text=True) as job:
        wait_until((spy.folder / "ready").exists)
        job.terminate()
        log = job.stderr.read()
    [file] = spy.folder.glob("cudnnspy-*.json")
    shown = spy.command("show", "--json", "-", stdin=log).json
    assert shown["failure"] == json.loads(file.read_text())["failure"]


def test_a_watchdogs_abort_is_no_crash_of_the_call_in_flight(spy):
    trace = spy.folder / "trace"
    env = environment(simulated("op=conv-fwd -> hang", trace=trace), {"LD_PRELOAD": SHIM})
    with running(scene("Layer(Gpu()).forward()"), env=env, cwd=spy.folder) as job:
        wait_until(lambda: trace.exists() and trace.read_text())
        job.send_signal(signal.SIGABRT)
        assert job.wait() == -signal.SIGABRT
    assert list(spy.folder.glob("cudnnspy-*.json")) == []
