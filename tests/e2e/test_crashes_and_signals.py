"""Failures that return no status: crashes, hangs and jobs that are killed."""

import json
import shutil
import signal

import pytest
from support.programs import BAD_DESCRIPTOR, LEGACY, failing_call
from support.running import running, wait_until
from support.spy import CACHE, CUDNN, SHIM, client, environment, simulated

NULL_DIMS = "c = Cudnn(); c.cudnnSetTensorNdDescriptor(c.tensor(1, 1, 1), 0, 3, None, None)"


def test_a_segmentation_fault_in_the_real_cudnn_leaves_the_call_in_flight(spy):
    run = spy.shim(client(NULL_DIMS))
    assert run.status == -signal.SIGSEGV == spy.plain(client(NULL_DIMS)).status
    failure = run.recording["failure"]
    assert (failure["kind"], failure["signal"]) == ("crash", "SIGSEGV")
    assert failing_call(run.recording)["args"]["dimA"] is None
    assert any("libcudnn" in frame for frame in run.recording["stack"]["native"])
    assert spy.replay(run.file)["verdict"] == "reproduced"


@pytest.mark.downloads
def test_cudnn_8_aborts_without_its_parts(spy):
    alone = spy.folder / "alone"
    alone.mkdir()
    shutil.copy(CACHE / "cudnn8/lib/libcudnn.so.8", alone)
    program = client(
        "c = Cudnn('libcudnn.so.8'); print(bool(c.dll.cudnnCreate), flush=True); c.tensor(1)"
    )
    run = spy.shim(program, {"LD_LIBRARY_PATH": alone})
    assert (run.status, run.stdout) == (-signal.SIGABRT, "True\n")
    assert run.recording["failure"]["call"] == "cudnnCreateTensorDescriptor"
    assert run.recording["environment"]["cudnn"]["version"] == "8"
    assert spy.replay(run.file, {}, "--cudnn", alone / "libcudnn.so.8")["verdict"] == "reproduced"
    assert spy.replay(run.file, {}, "--cudnn", CUDNN)["verdict"] == "passed"


@pytest.mark.parametrize("effect", ["segv", "abort"])
def test_a_crash_on_the_simulated_gpu_has_the_facts_gathered_beforehand(spy, effect):
    machine = simulated(f"op=conv-fwd -> {effect}")
    run = spy.shim(LEGACY, machine)
    assert run.status == spy.plain(LEGACY, machine).status < 0
    assert run.recording["environment"]["devices"][0]["compute_capability"] == "9.0"
    assert spy.replay(run.file, machine)["verdict"] == "reproduced"
    assert spy.replay(run.file, simulated())["verdict"] == "passed"


ENABLE = "import faulthandler; faulthandler.enable()\n"


@pytest.mark.parametrize("before", [ENABLE, "Cudnn().cudnnGetVersion()\n" + ENABLE])
def test_pythons_own_handler_still_runs_once(spy, before):
    run = spy.shim(client(before + NULL_DIMS))
    assert (run.status, len(run.files)) == (-signal.SIGSEGV, 1)
    assert run.stderr.count("Fatal Python error: Segmentation fault") == 1


HANDLER = """
#include <cudnn.h>
#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <unistd.h>
sigjmp_buf resume;
int main() {
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t* info, void*) {
    if (info->si_addr == (void*)16) siglongjmp(resume, 1);
    _exit(info->si_addr == (void*)8 ? 42 : 1);
  };
  sigaction(SIGSEGV, &action, nullptr);
  cudnnTensorDescriptor_t tensor;
  cudnnCreateTensorDescriptor(&tensor);
  if (sigsetjmp(resume, 1) == 0) *(volatile int*)16 = 0;
  int strides[] = {1, 1, 1};
  cudnnSetTensorNdDescriptor(tensor, CUDNN_DATA_FLOAT, 3, (int*)8, strides);
}"""


def test_the_applications_handler_gets_both_its_own_faults_and_the_crash(spy):
    run = spy.shim([spy.compile("app", HANDLER, CUDNN)])
    assert run.status == 42
    assert failing_call(run.recording)["args"]["dimA"] == "unreadable"
    assert spy.replay(run.file)["verdict"] == "reproduced"


@pytest.mark.parametrize("fault", ["ctypes.string_at(8)", "import os; os.abort()"])
def test_a_fault_outside_a_wrapped_call_leaves_nothing(spy, fault):
    program = client(f"Cudnn().tensor(1, 1, 1); {fault}")
    run = spy.shim(program)
    assert (run.status, run.stderr, run.files) == (spy.plain(program).status, "", [])


def test_a_crash_is_written_while_the_heap_is_unusable(spy):
    source = """
        #include <cudnn.h>
        #include <unistd.h>
        extern "C" void* __libc_malloc(size_t);
        volatile bool locked;
        extern "C" void* malloc(size_t size) { if (locked) _exit(9); return __libc_malloc(size); }
        int main() {
          cudnnTensorDescriptor_t tensor;
          cudnnCreateTensorDescriptor(&tensor);
          int ones[] = {1, 1, 1};
          cudnnSetTensorNdDescriptor(tensor, CUDNN_DATA_FLOAT, 3, ones, ones);
          locked = true;
          cudnnSetTensorNdDescriptor(tensor, CUDNN_DATA_FLOAT, 3, nullptr, nullptr);
        }"""
    run = spy.shim([spy.compile("app", source, CUDNN)], CUDNNSPY_PRINT=1)
    assert (run.status, len(run.files)) == (-signal.SIGSEGV, 1)


HANGS_ON_A_THREAD = client("""
    import threading
    threading.Thread(target=Convolution(Cudnn(), Runtime()).run).start()
""")


@pytest.mark.parametrize(("name", "survives"), [("USR1", True), ("TERM", False)])
def test_a_signal_writes_the_call_that_hangs(spy, name, survives):
    trace = spy.folder / "trace"
    machine = simulated("op=conv-fwd -> hang")
    settings = {"LD_PRELOAD": SHIM, "CUDNNSPY_SIGNAL": name, "SIMGPU_TRACE": trace}
    with running(HANGS_ON_A_THREAD, env=environment(machine, settings), cwd=spy.folder) as job:
        wait_until(lambda: trace.exists() and trace.read_text())
        job.send_signal(getattr(signal, f"SIG{name}"))
        wait_until(lambda: list(spy.folder.glob("cudnnspy-*.json")))
        if survives:
            job.send_signal(signal.SIGHUP)
        assert job.wait(timeout=60) == -(signal.SIGHUP if survives else signal.SIGTERM)
    [file] = spy.folder.glob("cudnnspy-*.json")
    recording = json.loads(file.read_text())
    assert (recording["failure"]["kind"], failing_call(recording)["status"]) == ("requested", None)
    assert "WorkspaceSize" in recording["recent"][0]
    assert spy.replay(file, machine, "--timeout", 5)["verdict"] == "reproduced"


def test_a_signal_with_no_call_in_flight_writes_the_recent_calls_and_reaches_the_handler(spy):
    program = client("""
        import os, signal
        signal.signal(signal.SIGUSR2, lambda *_: print("handled"))
        Cudnn().tensor(5, 6, 7)
        os.kill(os.getpid(), signal.SIGUSR2)
    """)
    run = spy.shim(program, CUDNNSPY_SIGNAL="SIGUSR2")
    assert (run.status, run.stdout, run.recording["calls"]) == (0, "handled\n", [])
    assert "dimA=[5, 6, 7]" in run.recording["recent"][-1]


@pytest.mark.parametrize("program", [BAD_DESCRIPTOR, client(NULL_DIMS)], ids=["status", "crash"])
def test_a_printed_file_is_read_back_from_a_job_log(spy, program):
    run = spy.shim(program, CUDNNSPY_PRINT=1)
    lines = [json.dumps({"log": f"[rank3] {line}\n"}) for line in run.stderr.splitlines()]
    log = spy.folder / "job.log"
    log.write_text("\r\nanother process\n".join(lines))
    assert spy.command("show", "--json", log).json == spy.command("show", "--json", run.file).json
    assert spy.replay(log)["verdict"] == "reproduced"

    log.write_text("\n".join(line[:300] for line in lines))
    damaged = spy.command("show", log)
    assert damaged.status == 2 and "missing or damaged" in damaged.stderr


@pytest.mark.parametrize("flags", ["0", "SA_RESETHAND | SA_ONSTACK"])
def test_a_crash_that_overruns_the_stack_still_reaches_the_applications_handler(spy, flags):
    (spy.folder / "tag.map").write_text("libcudnn.so.9 { global: cudnn*; };")
    smashing = """
        #include <cstring>
        extern "C" int cudnnSetStream(void*, void*) {
          std::memset(__builtin_frame_address(0), 0x11, 600);
          return 0;
        }"""
    library = spy.compile(
        "libsmash.so", smashing, "-shared", f"-Wl,--version-script={spy.folder}/tag.map"
    )
    source = f"""
        #include <csignal>
        #include <unistd.h>
        extern "C" int cudnnSetStream(void*, void*);
        char room[1 << 16];
        int main() {{
          stack_t stack = {{room, 0, sizeof room}};
          sigaltstack(&stack, nullptr);
          struct sigaction action = {{}};
          action.sa_handler = [](int) {{ _exit(7); }};
          action.sa_flags = {flags};
          sigaction(SIGSEGV, &action, nullptr);
          cudnnSetStream(nullptr, nullptr);
        }}"""
    run = spy.shim([spy.compile("app", source, library)])
    assert (run.status, run.recording["failure"]["call"]) == (7, "cudnnSetStream")


def test_signals_keep_to_the_limit_on_files(spy):
    program = client("""
        import os, signal
        Cudnn().tensor(1, 1, 1)
        for _ in range(5): os.kill(os.getpid(), signal.SIGUSR1)
    """)
    assert len(spy.shim(program, CUDNNSPY_SIGNAL="USR1", CUDNNSPY_MAX_FILES=2).files) == 2
