"""The driver API: how its calls are reached, which failures matter, and what their files say."""

import textwrap

import pytest
from explain.diagnose import causes_in, check, in_front
from support.driver import DRIVER_FUNCTIONS
from support.programs import functions
from support.spy import BUILD, CUDART, CUDNN, SHIM, client, simulated

DIRECT, LINKED_IN = "DriverClient()", "DriverClient(as_runtime=True)"
by_either = pytest.mark.parametrize("route", [DIRECT, LINKED_IN], ids=["direct", "linked-in"])
FAIL = "\nraise SystemExit(1)"
LATE = simulated("kernel=bad* -> late")


def program(code, route=DIRECT, start=".start()"):
    head = f"import os\nfrom support.driver import *\ndriver = {route}{start}\n"
    return client(head + textwrap.dedent(code))


def logged(spy):
    lines = (spy.folder / f"run{spy.runs}/log").read_text().splitlines()
    return [line.partition("(")[0].split()[-1] for line in lines]


def kernels(run):
    return [suspect.get("kernel") for suspect in run.recording.get("suspects", [])]


@pytest.mark.parametrize("finder", ["cuGetProcAddress", "cuGetProcAddress_v2"])
def test_every_function_is_wrapped_as_what_was_asked_for(spy, finder):
    names = [name for name in DRIVER_FUNCTIONS if not name.startswith("cuGetProcAddress")]
    code = f"""
        driver = Library(EntryPoints("{finder}"))
        for name in {names}:
            if name != "cuInit":
                print(getattr(driver, name)(*[0] * len(DRIVER_FUNCTIONS[name].parameters)))
    """
    run = spy.shim(program(code, start=""), simulated(), CUDNNSPY_LOG="log", CUDNNSPY_MAX_FILES=0)
    assert logged(spy) == [name for name in names if name != "cuInit"]
    assert (run.status, run.stdout) == (0, spy.plain(program(code, start=""), simulated()).stdout)


@pytest.mark.parametrize(
    ("request_", "seen"),
    [
        (("cuCtxSynchronize", 12090), ["cuCtxSynchronize"]),
        (("cuCtxSynchronize", 13010), ["cuCtxSynchronize_v2"]),
        (("cuCtxSynchronize", 99000), ["cuCtxSynchronize_v2"]),
        (("cuStreamSynchronize", 12000, 0), ["cuStreamSynchronize"]),
        (("cuStreamSynchronize", 12000, 2), ["cuStreamSynchronize_ptsz"]),
        (("cuStreamSynchronize", 6000, 2), ["cuStreamSynchronize"]),
        (("cuInit", 12000, 2), ["cuInit"]),
        (("cuMemFree", 3010), []),  # Its pointers have 32 bits.
    ],
)
def test_the_version_and_the_stream_flag_choose_the_function(spy, request_, seen):
    spy.shim(program(f"EntryPoints().function(*{request_})(None)"), simulated(), CUDNNSPY_LOG="log")
    assert logged(spy)[3:] == seen


@pytest.mark.parametrize("version", [11030, 12000])
def test_the_finder_finds_itself(spy, version):
    code = f"""
        again = EntryPoints()
        again.finder = Library({{"find": again.function("cuGetProcAddress", {version})}}).find
        print(again.address("cuNothing", 12000), again["cuCtxSynchronize"]())
    """
    run = spy.shim(program(code), simulated(), CUDNNSPY_LOG="log")
    assert (run.stdout, run.files, logged(spy)[3:]) == ("None 0\n", [], ["cuCtxSynchronize"])


@pytest.mark.parametrize("flags", [[], ["-no-pie"]])
def test_a_program_that_links_to_the_driver_and_exports_nothing(spy, flags):
    source = 'extern "C" int cuInit(unsigned); int main() { return cuInit(0); }'
    driver = BUILD / "simgpu/libcuda.so.1"
    linked = spy.compile("linked", source, *flags, "-Wl,--hash-style=gnu", driver)
    run = spy.shim([linked], simulated(), CUDNNSPY_LOG="log")
    assert (run.status, logged(spy)) == (0, ["cuInit"])


FUTURE_DRIVER = r"""
static int known(void*) { return 1; }
static int successor(void*, double ninth) { return ninth; }
extern "C" int cuLaunchKernel() { return 0; }
extern "C" int cuGetProcAddress_v2(const char*, void** found, int version) {
  *found = version >= 20000 ? (void*)successor : (void*)known;
  return 0;
}
"""


def test_a_successor_that_the_spec_lacks_is_handed_on_untouched(spy):
    driver = spy.compile("new/libcuda.so.1", FUTURE_DRIVER, "-shared", "-Wl,-soname,libcuda.so.1")
    code = """
        find = EntryPoints()
        print(find.function("cuMemFree", 20000)(None, c_double(9)))
        print(find.function("cuMemFree", 19000)(None))
    """
    run = spy.shim(program(code, start=""), in_front(driver.parent), CUDNNSPY_LOG="log")
    assert (run.stdout, logged(spy)) == ("9\n1\n", ["cuMemFree_v2"])


@pytest.mark.parametrize("order", ["{shim}:{other}", "{other}:{shim}"])
def test_a_profiler_that_hooks_the_lookup_still_sees_each_launch(spy, order):
    preload = order.format(shim=SHIM, other=BUILD / "tests/gpu/liblaunch_counter.so")
    code = "driver.launch('good'); driver.launch('bad'); driver.cuCtxSynchronize()"
    run = spy.shim(program(code, LINKED_IN), LATE, LD_PRELOAD=preload)
    assert "launch pointers: 1, launches: 2" in run.stderr
    if order.startswith("{shim}"):
        assert kernels(run) == ["good", "bad"]


QUOTA = r"""
#include <dlfcn.h>
#include <string.h>
static int refuse() { return 2; }
extern "C" void* dlsym(void* library, const char* name) noexcept {
  if (strcmp(name, "cuMemAlloc_v2") == 0) return (void*)refuse;
  return ((decltype(&dlsym))dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"))(library, name);
}
"""


def test_one_function_with_two_targets_keeps_both(spy):
    quota = spy.compile("libquota.so", QUOTA, "-shared", "-O2")
    code = f"print([each.cuMemAlloc_v2(byref(c_void_p()), 8) for each in (driver, {LINKED_IN})])"
    run = spy.shim(program(code), simulated(), LD_PRELOAD=f"{SHIM}:{quota}", CUDNNSPY_LOG="log")
    assert (run.stdout, logged(spy)[3:]) == ("[2, 0]\n", ["cuMemAlloc_v2"] * 2)


# The fault rule, the call, and the file's cause, words of it, and verdict.
FAILURES = {
    "memory": (
        "",
        "driver.cuMemAlloc_v2(byref(c_void_p()), 1 << 38)",
        ("out-of-memory", "high", "256.0 GiB"),
        "reproduced",
    ),
    "image": (
        "fn=cuModuleLoadData -> status=CUDA_ERROR_NO_BINARY_FOR_GPU",
        "driver.cuModuleLoadData(byref(c_void_p()), b'code')",
        ("gpu-too-new", "low", "CUDA_ERROR_NO_BINARY_FOR_GPU"),
        "cannot-run",
    ),
    "ptx": (
        "fn=cuLibraryLoadData -> status=CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
        "driver.cuLibraryLoadData(byref(c_void_p()), b'code', *[0] * 6)",
        ("driver-too-old", "high", "newer driver"),
        "cannot-run",
    ),
    "block": (
        "",
        "driver.launch('wide', threads=2048)",
        ("size-limit", "high", "2048 x 1 x 1"),
        "cannot-run",
    ),
    "empty": (
        "",
        "driver.launch_with_config('empty', threads=0)",
        ("invalid-value", "high", "0 x 1 x 1"),
        "cannot-run",
    ),
    "copy": (
        "",
        "driver.cuMemsetD8_v2(driver.make('cuMemAlloc_v2', 256), 1, 4096)",
        ("invalid-value", "medium", "N=4096"),
        None,
    ),
    "device": ("", "driver.cuDeviceGet(ints(0), 5)", ("wrong-device", "high"), "reproduced"),
    "context": (
        "",
        "driver.cuCtxSetCurrent(None); driver.cuMemAlloc_v2(byref(c_void_p()), 8)",
        ("invalid-value", "medium", "no current context"),
        "passed",
    ),
    "capture": (
        "",
        "stream = driver.make('cuStreamCreate', 0); driver.cuStreamBeginCapture_v2(stream, 0)\n"
        "driver.cuStreamSynchronize(stream)",
        ("stream-capture", "high", "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED"),
        "reproduced",
    ),
}


@by_either
@pytest.mark.parametrize("name", FAILURES)
def test_a_failure_that_ends_the_program_is_explained_and_replayed(spy, route, name):
    fault, code, cause, verdict = FAILURES[name]
    run = spy.shim(program(code + FAIL, route), simulated(fault))
    check(causes_in(spy, run.file), *cause)
    assert verdict in (None, spy.replay(run.file, simulated())["verdict"])


@pytest.mark.parametrize(
    ("name", "direct", "linked_in"),
    [("memory", 0, 0), ("device", 0, 0), ("copy", 1, 0), ("image", 1, 0), ("block", 1, 1)],
)
def test_the_files_of_a_program_that_succeeds_all_the_same(spy, name, direct, linked_in):
    fault, code, *_ = FAILURES[name]
    runs = [spy.shim(program(code, route), simulated(fault)) for route in (DIRECT, LINKED_IN)]
    assert [len(run.files) for run in runs] == [direct, linked_in]
    assert all(run.stderr == "" for run in runs if not run.files)


@pytest.mark.parametrize(("flags", "ending", "files"), [(0, "", 0), (0, FAIL, 1), (77, "", 1)])
def test_refused_peer_access_matters_if_the_program_fails_or_asked_wrongly(
    spy, flags, ending, files
):
    code = f"""
        own = c_void_p()
        driver.cuCtxGetCurrent(byref(own))
        assert driver.cuCtxEnablePeerAccess(own, {flags}) != 0"""
    run = spy.shim(program(textwrap.dedent(code) + ending), simulated())
    assert len(run.files) == files and "Traceback" not in run.stderr


PROBES = {
    "a retry with a context": """
        context = c_void_p()
        driver.cuCtxPopCurrent_v2(byref(context))
        assert driver.cuMemAlloc_v2(byref(c_void_p()), 8) != 0
        driver.cuCtxSetCurrent(context); driver.make("cuMemAlloc_v2", 8)""",
    "a kernel that is missing": """
        assert driver.cuModuleGetFunction(byref(c_void_p()), None, b"absent") != 0
        driver.kernel("present")""",
    "work that goes on": "assert driver.cuMemHostUnregister(8) != 0; driver.launch('next')",
    "tidying up": "driver.cuCtxSetCurrent(None); assert driver.cuModuleUnload(8) != 0",
    "questions": """
        find = EntryPoints("cuGetProcAddress")
        assert find.address("cuNothing", 12000) is None
        assert find.function("cuDeviceGetAttribute", 12000)(ints(0), 9999, 0) != 0""",
}


@pytest.mark.parametrize("name", PROBES)
def test_a_runtimes_probing_is_not_blamed_for_another_failure(spy, name):
    run = spy.shim(program(textwrap.dedent(PROBES[name]) + FAIL, LINKED_IN), simulated())
    assert (run.status, run.files) == (1, [])
    assert "cudnnspy" not in run.stderr and "Traceback" not in run.stderr


@by_either
def test_no_gpu_matters_only_if_the_program_fails_and_is_one_failure(spy, route):
    asks, machine = "driver.cuInit(0); driver.cuDeviceGet(ints(0), 0)", simulated(devices="none")
    assert spy.shim(program(asks, route, ""), machine).files == []
    run = spy.shim(program(asks + FAIL, route, ""), machine)
    assert run.recording["failure"]["call"] == "cuInit"
    check(causes_in(spy, run.file), "no-driver", "high")
    assert spy.replay(run.file, machine)["verdict"] == "reproduced"


def test_a_call_before_cuinit(spy):
    run = spy.shim(program("driver.cuMemAlloc_v2(byref(c_void_p()), 8)", start=""), simulated())
    check(causes_in(spy, run.file), "invalid-value", "medium", "cuInit")


FORKS = """
    if os.fork() == 0:
        assert driver.cuInit(0) != 0
        os._exit({child})
    os.wait()
    raise SystemExit({parent})
"""


@pytest.mark.parametrize(
    ("route", "child", "parent"), [(DIRECT, 0, 0), (LINKED_IN, 1, 0), (LINKED_IN, 0, 1)]
)
def test_a_forked_child_whose_cuinit_fails(spy, route, child, parent):
    forks = program(FORKS.format(child=child, parent=parent), route)
    run = spy.command("run", "--", *forks, env=simulated())
    assert run.recording["failure"]["call"] == "cuInit"
    check(causes_in(spy, run.file), "forked", "high")
    assert "forked" in " ".join(spy.replay(run.file, simulated())["notes"])


def test_a_fork_is_not_blamed_where_there_is_no_gpu(spy):
    forks = "driver.cuInit(0)" + textwrap.dedent(FORKS.format(child=1, parent=0))
    run = spy.shim(program(forks, start=""), simulated(devices="none"))
    check(causes_in(spy, run.file), "no-driver", "high")


def test_a_forked_child_whose_runtime_only_asked(spy):
    forks = program(FORKS.format(child=0, parent=0), LINKED_IN)
    run = spy.command("run", "--", *forks, env=simulated())
    assert (run.files, run.stderr) == ([], "")


@by_either
@pytest.mark.parametrize("sync", [0, 1])
def test_a_fault_is_one_file_that_names_the_kernel(spy, route, sync):
    code = """
        conv = Convolution(Cudnn(), Runtime())
        driver.launch("bad_kernel"); conv.run(size=0); driver.cuCtxSynchronize()
    """
    run = spy.shim(program(code, route), simulated("kernel=bad* -> async"), CUDNNSPY_SYNC=sync)
    failure = run.recording["failure"]
    assert failure["call"] == ("cuLaunchKernel" if sync else "cudnnConvolutionForward")
    assert failure["context_error"] == "cudaErrorIllegalAddress"
    check(causes_in(spy, run.file), "earlier-fault", "high", "bad_kernel")


def test_a_kernel_whose_handle_came_unseen_is_named_by_the_driver(spy):
    code = """
        real = ctypes.CDLL(None).dlvsym
        real.restype = c_void_p
        find = ctypes.CFUNCTYPE(c_void_p)(real(None, b"dlsym", b"GLIBC_2.2.5"))
        address = find(c_void_p(driver.dll._handle), b"cuModuleGetFunction")
        kernel = Library({"get": ctypes.CFUNCTYPE(c_int)(address)}).make("get", 8, b"bad_kernel")
        driver.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, None, None)
        driver.cuCtxSynchronize()
    """
    [suspect] = spy.shim(program(code), LATE).recording["suspects"]
    assert suspect["kernel"] == "bad_kernel" and "ffi" in suspect["library"]


WAITS = {
    "driver.cuCtxSynchronize()": [],
    "driver.cuCtxSynchronize_v2(None)": [],
    "driver.cuCtxSynchronize_v2(driver.make('cuDevicePrimaryCtxRetain', 1))": ["first", "second"],
    "driver.cuStreamSynchronize(stream)": ["first"],
    "Runtime().cudaStreamSynchronize(stream)": ["first"],
    "driver.cuStreamSynchronize(None)": ["second"],
    "driver.cuStreamSynchronize_ptsz(None)": ["first", "second"],
    "driver.cuMemcpyDtoH_v2(ints(0), driver.make('cuMemAlloc_v2', 4), 4)": ["second"],
    "event = driver.make('cuEventCreate', 0); driver.cuEventRecord(event, stream)\n"
    "driver.cuEventSynchronize(event)": ["first"],
    "driver.start(1).cuCtxSynchronize(); driver.start(0)": ["first", "second"],
}


@pytest.mark.parametrize("wait", WAITS)
def test_a_wait_clears_only_the_work_that_it_answers_for(spy, wait):
    code = (
        "stream = driver.make('cuStreamCreate', 1)\n"
        "driver.launch('first'); driver.launch_with_config('second', stream)\n"
        f"{wait}\n"
        "driver.launch('bad'); driver.cuCtxSynchronize()"
    )
    run = spy.shim(program(code, LINKED_IN), LATE | {"SIMGPU_DEVICES": "h100,h100"})
    assert kernels(run) == [*WAITS[wait], "bad"]


def test_a_graph_that_the_driver_captured_lists_its_cudnn_calls(spy):
    code = """
        cudnn, stream, graph = Cudnn(), driver.make("cuStreamCreate", 1), c_void_p()
        conv = Convolution(cudnn, Runtime())
        cudnn.cudnnSetStream(conv.handle, stream)
        driver.must.cuStreamBeginCapture_v2(stream, 0)
        conv.run(size=0); driver.launch_with_config("captured", stream)
        driver.must.cuStreamEndCapture(stream, byref(graph))
        driver.cuGraphLaunch(driver.make("cuGraphInstantiateWithFlags", graph, 0), stream)
        driver.cuStreamSynchronize(stream)
    """
    run = spy.shim(program(code, LINKED_IN), simulated("op=conv-fwd -> late"), CUDNNSPY_SYNC=0)
    [launch] = run.recording["suspects"]
    assert launch["call"].startswith("cuGraphLaunch(")
    assert [call.partition("(")[0] for call in launch["captured"]] == ["cudnnConvolutionForward"]


def test_a_cudnn_call_on_a_stream_of_the_drivers_replays_and_exports(spy):
    code = """
        cudnn = Cudnn()
        conv = Convolution(cudnn, Runtime())
        stream = driver.make("cuStreamCreate", 1)
        cudnn.cudnnSetStream(conv.handle, stream)
        driver.cuStreamBeginCapture_v2(stream, 1)
        conv.run(size=0)
    """
    machine = simulated("op=conv-fwd -> status")
    run = spy.shim(program(code), machine)
    assert "cuStreamCreate" in functions(run.recording)
    assert spy.replay(run.file, machine)["verdict"] == "reproduced"
    source = spy.folder / "exported.cpp"
    assert spy.command("export", "--to", "cpp", run.file, "-o", source).status == 0
    exported = spy.compile("exported", source.read_text(), CUDNN, CUDART)
    assert "cudaStreamCreateWithFlags(&stream1, 1" in source.read_text()
    assert spy.plain([exported], machine).status == 1


# A shared runtime that works through cuGetProcAddress, as the real one does.
RUNTIME = r"""
#include <dlfcn.h>
template <class... Args> static int driver(const char* name, Args... args) {
  auto find = (int (*)(const char*, void*, int, long, void*))dlsym(
      dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
  int (*function)(Args...);
  find(name, &function, 12000, 0, nullptr);
  return function(args...);
}
extern "C" {
int cudaGetLastError() { return 0; }
int cudaGetDeviceCount(int*) { return driver("cuInit", 0); }
int cudaMalloc(void** made, long size) { return driver("cuMemAlloc", made, size); }
int cudaMemset(void* at, int value, long size) { return driver("cuMemsetD8", at, value, size); }
}
"""


@pytest.fixture
def runtime(spy):
    library = spy.compile("own/libcudart.so.12", RUNTIME, "-shared", "-Wl,-soname,libcudart.so.12")
    return f"runtime = Runtime('{library}')\n"


def test_work_through_a_shared_runtime_is_counted_once(spy, runtime):
    code = """runtime.cudaGetDeviceCount(ints(0)); runtime.cudaGetDeviceCount(ints(0))
runtime.cudaMemset(runtime.make('cudaMalloc', 8), 0, 8)
driver.launch('bad'); driver.cuCtxSynchronize()"""
    run = spy.shim(program(runtime + code), LATE, CUDNNSPY_LOG="log")
    assert [each["call"].partition("(")[0] for each in run.recording["suspects"]] == [
        "cudaMemset",
        "cuLaunchKernel",
    ]
    assert logged(spy)[3:7] == [*["cudaGetDeviceCount"] * 2, "cudaMalloc", "cudaMemset"]


def test_its_failure_is_one_file_with_the_drivers_as_the_reason(spy, runtime):
    code = "runtime.cudaMalloc(byref(c_void_p()), 1 << 40)" + FAIL
    failure = spy.shim(program(runtime + code), simulated()).recording["failure"]
    assert failure["call"] == "cudaMalloc"
    assert failure["reason"].startswith("cuMemAlloc_v2(")


def test_so_is_the_failure_of_a_query(spy, runtime):
    code = "runtime.cudaGetDeviceCount(ints(0)); runtime.cudaGetDeviceCount(ints(0))" + FAIL
    run = spy.shim(program(runtime + code, start=""), simulated(devices="none"))
    failure = run.recording["failure"]
    assert (failure["call"], failure["count"]) == ("cudaGetDeviceCount", 2)
