"""On the real cuDNN, with no GPU and no simulation."""

import re

import pytest
from export.exported import DIFFERENT, REPRODUCED, build, export
from support.programs import BAD_DESCRIPTOR, BAD_DESCRIPTOR_SCRIPT, failing_call, functions
from support.spy import CACHE, CUDNN, client

SAMPLES = {
    "c++": (BAD_DESCRIPTOR, '"dimA": [0, 3, 224, 224]', '"dimA": [2, 3, 224, 224]'),
    "ctypes": (BAD_DESCRIPTOR_SCRIPT, '"k": 16, "c": 4', '"k": 16, "c": 3'),
}


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_bad_descriptor_reproduces_until_the_file_is_corrected(spy, sample):
    program, bad, good = SAMPLES[sample]
    file = spy.shim(program).file
    assert spy.command("replay", file).status == 1

    text = file.read_text()
    assert text.count(bad) == 1
    file.write_text(text.replace(bad, good))
    assert spy.command("replay", file).status == 0


def test_the_file_holds_the_call_the_reason_and_the_environment(spy):
    recording = spy.shim(BAD_DESCRIPTOR).recording
    assert (recording["format"], recording["version"]) == ("cudnnspy-replay", 1)
    failure = recording["failure"]
    assert failure["kind"] == "status"
    assert failure["call"] == "cudnnSetTensorNdDescriptor"
    assert failure["status"] == "CUDNN_STATUS_BAD_PARAM"
    assert "dimA" in failure["reason"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z", failure["time"])
    assert failing_call(recording)["args"] == {
        "tensorDesc": "tensor1",
        "dataType": "CUDNN_DATA_FLOAT",
        "nbDims": 4,
        "dimA": [0, 3, 224, 224],
        "strideA": [150528, 50176, 224, 1],
    }
    environment = recording["environment"]
    assert environment["cudnn"]["version"].startswith("9.")
    assert environment["cudnn"]["built_for_cuda"].startswith("13.")
    assert "libcudnn_ops.so.9" in [file["name"] for file in environment["libraries"]]
    assert recording["recent"][-1].startswith("cudnnCreateTensorDescriptor(")
    assert recording["stack"]["native"][0].startswith("program+0x")


def test_the_notice_names_the_call_the_shapes_the_file_and_the_next_command(spy):
    run = spy.shim(BAD_DESCRIPTOR_SCRIPT)
    assert "cudnnGetConvolutionNdForwardOutputDim failed with CUDNN_STATUS_BAD_PARAM" in run.stderr
    assert "[8, 3, 32, 32]" in run.stderr and "[16, 4, 3, 3]" in run.stderr
    assert f"cudnnspy explain {run.file}" in run.stderr
    assert len(run.stderr.splitlines()) <= 10


def test_show_and_replay_print_the_problem_and_both_environments(spy):
    file = spy.shim(BAD_DESCRIPTOR_SCRIPT).file
    shown = spy.command("show", file)
    assert shown.status == 0
    assert re.search(r"filter +float \[16, 4, 3, 3\]", shown.stdout)
    tensors = spy.command("show", "--json", file).json["problem"]["operations"][0]["tensors"]
    assert [tensor["dims"] for tensor in tensors] == [[8, 3, 32, 32], [16, 4, 3, 3]]
    replayed = spy.command("replay", file).stdout
    assert re.search(r"Recorded +Here", replayed)
    assert re.search(r"cuDNN +9\.\d+\.\d+, built for CUDA [\d.]+ +9\.\d+\.\d+", replayed)


def test_a_failure_that_changes_is_different(spy):
    recording = spy.shim(BAD_DESCRIPTOR).recording
    failing_call(recording)["args"] |= {"dimA": [65536, 65536, 1, 1], "strideA": [65536, 1, 1, 1]}
    result = spy.replay(spy.write(recording))
    assert (result["verdict"], result["status"]) == ("different", "CUDNN_STATUS_NOT_SUPPORTED")


def test_a_repeated_failure_is_one_file_with_a_count(spy):
    run = spy.shim(
        client("""
            cudnn = Cudnn()
            reused = cudnn.tensor(1, 1, 1, 1)
            for _ in range(500):
                cudnn.tensor(0, 3, 8)
                cudnn.set_tensor(reused, (0, 3, 8))
        """)
    )
    assert run.recording["failure"]["count"] == 1000
    assert run.stderr.count("wrote") == 1


def test_distinct_failures_stop_at_the_limit_and_say_so_once(spy):
    program = client("cudnn = Cudnn()\nfor n in range(1, 30): cudnn.tensor(0, n, 8)")
    assert len(spy.shim(program).files) == 20
    run = spy.shim(program, CUDNNSPY_MAX_FILES=3)
    assert len(run.files) == 3
    assert run.stderr.count("CUDNNSPY_MAX_FILES=3") == 1


def test_a_history_holds_only_the_setters_that_still_count(spy):
    recording = spy.shim(
        client("""
            cudnn = Cudnn()
            x, conv = cudnn.tensor(1, 1, 1, 1), cudnn.convolution()
            cudnn.cudnnSetConvolutionGroupCount(conv, 2)
            for n in range(1, 1000):
                cudnn.set_tensor(x, (n, 3, 8, 8))
                cudnn.cudnnSetConvolution2dDescriptor(conv, n, n, 1, 1, 1, 1, 1, 0)
            cudnn.output_dims(conv, x, cudnn.filter(4, 3, 3, 3))
        """)
    ).recording
    setters = {call["fn"]: call["args"] for call in recording["calls"]}
    assert len(recording["calls"]) == len(setters) == 8
    assert setters["cudnnSetTensorNdDescriptor"]["dimA"] == [999, 3, 8, 8]
    assert setters["cudnnSetConvolutionGroupCount"]["groupCount"] == 2


def test_a_refused_setter_is_replayed_because_it_changes_the_descriptor(spy):
    run = spy.shim(
        client("""
            cudnn = Cudnn()
            x = cudnn.tensor(2, 3, 8, 8)
            cudnn.set_tensor(x, (7, 5, 0, 9))
            print(cudnn.output_dims(cudnn.convolution(), x, cudnn.filter(4, 3, 3, 3)))
        """)
    )
    assert run.stdout == "2000\n"
    recording = run.recordings[-1]
    assert functions(recording).count("cudnnSetTensorNdDescriptor") == 2
    assert spy.replay(spy.write(recording))["verdict"] == "reproduced"


def test_a_graph_keeps_descriptors_that_were_destroyed(spy):
    run = spy.shim(
        client("""
            cudnn = Cudnn()
            graph = Graph(cudnn)
            cudnn.set(graph.graph, "OPERATIONGRAPH_OPS", "INT64", 1)
        """)
    )
    operation = spy.command("show", "--json", run.file).json["problem"]["operations"][0]
    assert operation["name"] == "convolution forward"
    assert [(tensor["name"], tensor["dims"]) for tensor in operation["tensors"]] == [
        ("x", [2, 8, 16, 16]),
        ("w", [4, 8, 3, 3]),
        ("y", [2, 4, 14, 14]),
    ]
    assert spy.replay(run.file)["verdict"] == "reproduced"


def test_a_config_from_the_heuristics_is_stored_as_engine_and_knobs(spy):
    run = spy.shim(
        client("""
            cudnn = Cudnn()
            plan = Graph(cudnn).first_plan()
            text = ctypes.create_string_buffer(1 << 20)
            attribute = "CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION", "CUDNN_TYPE_CHAR"
            cudnn.must.cudnnBackendGetAttribute(plan, *attribute, len(text), byref(c_int64()), text)
            print(json.dumps(json.loads(text.value)["engine"]))
            cudnn.set(plan, "EXECUTION_PLAN_WORKSPACE_SIZE", "INT64", 1)
        """)
    )
    assert "cudnnBackendGetAttribute" not in functions(run.recording)
    engine = spy.command("show", "--json", run.file).json["problem"]["engine"]
    assert engine["index"] == run.json["engineId"]
    knobs = {f"CUDNN_KNOB_TYPE_{knob['name'].upper()}": knob["value"] for knob in engine["knobs"]}
    assert knobs == run.json["knobChoices"] != {}
    assert spy.replay(run.file)["verdict"] == "reproduced"


@pytest.mark.parametrize(
    "call",
    [
        "cudnnSetTensorNdDescriptor(None, 0, 3, ints(1, 1, 1), ints(1, 1, 1))",
        "cudnnSetTensorNdDescriptor(x, 0, -5, ints(1), ints(1))",
        "cudnnSetTensorNdDescriptor(x, 0, 2**31 - 1, c_void_p(8), c_void_p(8))",
        "cudnnSetTensorNdDescriptor(x, 9999, 3, c_void_p(8), c_void_p(8))",
        "cudnnBackendSetAttribute(b, 906, 3, 2**60 - 1, ints(1, 2))",
        "cudnnBackendSetAttribute(b, 77777, 999, 1, ints(1))",
        "cudnnBackendSetAttribute(b, 902, 15, 2, c_void_p(8))",
        "cudnnBackendCreateDescriptor(-3, byref(c_void_p()))",
        "cudnnConvolutionForward(None, c_void_p(8), x, *[None] * 4, 0, None, 0, None, x, None)",
    ],
)
def test_arguments_that_cudnn_rejects_are_captured_as_they_were(spy, call):
    program = client(f"""
        cudnn = Cudnn()
        x, b = cudnn.tensor(1, 1, 1), cudnn.descriptor("TENSOR")
        print(cudnn.{call})
    """)
    run = spy.shim(program)
    assert (run.status, run.stdout) == (0, spy.plain(program).stdout)
    assert spy.replay(run.file)["verdict"] == "reproduced"


def test_the_log_has_a_line_for_each_call_with_descriptors_decoded(spy):
    log = spy.folder / "calls-%p.log"
    run = spy.shim(BAD_DESCRIPTOR_SCRIPT, CUDNNSPY_LOG=log)
    lines = (spy.folder / f"calls-{run.recording['process']['id']}.log").read_text().splitlines()
    assert len(lines) == 8
    assert re.fullmatch(
        r"cudnnSetTensor4dDescriptor\(tensorDesc=0x\w+, format=CUDNN_TENSOR_NCHW, "
        r"dataType=CUDNN_DATA_FLOAT, n=8, c=3, h=32, w=32\) = CUDNN_STATUS_SUCCESS",
        lines[3],
    )
    assert "{float [16, 4, 3, 3] CUDNN_TENSOR_NCHW}" in lines[6]
    assert lines[6].endswith(" = CUDNN_STATUS_BAD_PARAM")
    assert lines[3][:38] in spy.shim(BAD_DESCRIPTOR_SCRIPT, CUDNNSPY_LOG="stderr").stderr


def test_without_libunwind_the_stack_comes_from_libgcc(spy):
    hidden = spy.compile("hide/libunwind.so.8", "", "-shared")
    path = f"{hidden.parent}:{CUDNN.parent}"
    stacks = [
        spy.shim(BAD_DESCRIPTOR, **settings).recording["stack"]["native"]
        for settings in ({}, {"LD_LIBRARY_PATH": path})
    ]
    assert stacks[0] == stacks[1]
    assert any("__libc_start_main" in frame for frame in stacks[0])


def test_a_failing_runtime_call_gets_a_file_and_replays(spy):
    run = spy.shim(
        client("""
            runtime = Runtime()
            for _ in range(3):
                runtime.cudaSetDevice(0)
                runtime.cudaGetLastError()
                runtime.cudaDeviceSynchronize()
        """)
    )
    assert run.recording["failure"]["call"] == "cudaSetDevice"
    assert run.recording["environment"]["runtime"]["version"].startswith("13.")
    assert spy.replay(run.file)["verdict"] == "reproduced"


@pytest.mark.downloads
def test_an_rnn_option_keeps_the_main_setter_that_it_followed(spy):
    library = CACHE / "cudnn7/lib/libcudnn.so.7"
    program = client(f"""
        cudnn = Cudnn('{library}')
        rnn, dropout = (cudnn.make(f"cudnnCreate{{kind}}Descriptor") for kind in ("RNN", "Dropout"))
        for hidden in 4, 8, "math", 16:
            if hidden == "math":
                cudnn.must.cudnnSetRNNMatrixMathType(rnn, 1)
            else:
                cudnn.must.cudnnSetRNNDescriptor_v5(rnn, hidden, 1, dropout, 0, 0, 2, 0)
        cudnn.cudnnGetRNNBiasMode(rnn, byref(c_int()))
    """)
    calls = spy.shim(program, CUDNNSPY_CAPTURE="cudnnGetRNNBiasMode").recording["calls"]
    assert [call["args"]["hiddenSize"] for call in calls if "hiddenSize" in call["args"]] == [8, 16]


def test_the_same_status_for_another_reason_is_different(spy):
    recording = spy.shim(client("Cudnn().tensor(0, 3, 8)")).recording
    failing_call(recording)["args"] |= {"nbDims": 1, "dimA": [8], "strideA": [1]}
    result = spy.replay(spy.write(recording))
    assert (result["verdict"], result["status"]) == ("different", "CUDNN_STATUS_BAD_PARAM")
    assert "for another reason" in result["message"] and "dimA[i] <= 0" in result["message"]
    assert spy.plain([build(spy, export(spy, spy.write(recording)))]).status == DIFFERENT

    # Another release may only have reworded its check.
    recording["environment"]["cudnn"]["version"] = "9.1.0"
    assert spy.replay(spy.write(recording))["verdict"] == "reproduced"
    assert spy.plain([build(spy, export(spy, spy.write(recording)))]).status == REPRODUCED
