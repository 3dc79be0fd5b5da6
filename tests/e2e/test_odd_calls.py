"""Calls that hardly any program makes, on the real cuDNN. Their files must open and reproduce."""

import json

import pytest
from support.spy import REAL, SAME_RUBBISH, client


@pytest.mark.parametrize(("kind", "part"), [("FP32", "c_float"), ("FP64", "c_double")])
@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        (
            "cudnn.cudnnSetRNNDataDescriptor(cudnn.make('cudnnCreateRNNDataDescriptor'),"
            " kind, 0, 1, 1, 1, ints(1), number)",
            [0.5, -2.0],
        ),
        (
            "tensor = cudnn.descriptor('TENSOR', DATA_TYPE=('DATA_TYPE', kind));"
            " cudnn.set(tensor, 'TENSOR_CONSTANT_VALUE', 'VOID_PTR', ctypes.addressof(number));"
            " cudnn.cudnnBackendFinalize(tensor)",
            [[0.5, -2.0]],
        ),
    ],
    ids=["element", "constant"],
)
def test_one_element_of_a_complex_type_is_a_pair(spy, kind, part, calls, expected):
    setup = (
        f"cudnn, kind, number = Cudnn(), 'CUDNN_DATA_COMPLEX_{kind}', (ctypes.{part} * 2)(0.5, -2)"
    )
    run = spy.shim(client(f"{setup}; {calls}"))
    recording = next(each for each in run.recordings if "-2" in json.dumps(each["calls"]))
    assert expected in [list(call["args"].values())[-1] for call in recording["calls"]]
    assert {spy.replay(file)["verdict"] for file in run.files} == {"reproduced"}


@pytest.mark.parametrize("final", ["config", "plan"])
def test_finalizing_a_candidate_again_is_a_mistake_and_no_lack_of_engines(spy, final):
    run = spy.shim(
        client(f"""
            cudnn = Cudnn()
            graph = Graph(cudnn)
            config = c_void_p(graph.configs()[0])
            plan = cudnn.descriptor("EXECUTION_PLAN", ENGINE_CONFIG=("BACKEND_DESCRIPTOR", config))
            cudnn.set(plan, "EXECUTION_PLAN_DEVICEPROP", *graph.device["DEVICEPROP"])
            if {final == "plan"}:
                cudnn.must.cudnnBackendFinalize(plan)
            cudnn.cudnnBackendFinalize({final})
        """)
    )
    assert run.recording["failure"]["kind"] == "status"
    assert spy.replay(run.file)["verdict"] == "reproduced"


def device_profile_as(spy, stated):
    """Then a mistake, so that there is a file."""
    program = client(f"""
        cudnn, text = Cudnn(), profile(90).encode()
        device = cudnn.descriptor("DEVICEPROP")
        name = "CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION"
        cudnn.must.cudnnBackendSetAttribute(device, name, {stated!r}, len(text), text)
        cudnn.must.cudnnBackendFinalize(device)
        cudnn.cudnnBackendSetAttribute(device, name, "CUDNN_TYPE_CHAR", 1, b"?")
        print(text.decode(), end="")
    """)
    return spy.shim(program)


@pytest.mark.parametrize(
    "stated", ["CUDNN_TYPE_INT64", "CUDNN_TYPE_BACKEND_DESCRIPTOR", "CUDNN_TYPE_VOID_PTR", 99999]
)
def test_json_is_kept_as_text_whatever_type_the_call_states(spy, stated):
    run = device_profile_as(spy, stated)
    given = run.recording["calls"][1]["args"]
    assert (given["attributeType"], given["arrayOfElements"]) == (stated, [run.stdout])
    assert spy.replay(run.file)["verdict"] == "reproduced"


@pytest.mark.parametrize(("text", "count"), [('{"name": "é"}', 14), ("{}", -1), ("{}", 0)])
def test_odd_json_under_a_wrong_type_reproduces(spy, text, count):
    run = spy.shim(
        client(f"""
            cudnn, name = Cudnn(), "CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION"
            device, text = cudnn.descriptor("DEVICEPROP"), {text!r}.encode()
            cudnn.cudnnBackendSetAttribute(device, name, "CUDNN_TYPE_VOID_PTR", {count}, text)
            cudnn.cudnnBackendFinalize(device)
        """)
    )
    assert {spy.replay(file)["verdict"] for file in run.files} == {"reproduced"}


@pytest.mark.parametrize(
    ("count", "elements"), [(628, [2**31 - 1, "..."]), (3, ["..."]), (1, ["CUDNN_DATA_HALF"])]
)
def test_a_file_with_json_as_elements_of_the_stated_type_opens(spy, count, elements):
    run = device_profile_as(spy, "CUDNN_TYPE_DATA_TYPE")
    recording = run.recording
    recording["calls"][1]["args"] |= {"elementCount": count, "arrayOfElements": elements}
    run.file.write_text(json.dumps(recording))
    assert spy.command("show", "--json", run.file).json["calls"] == recording["calls"]


def test_an_exception_that_escapes_cudnn_reproduces_as_an_abort(spy):
    # cuDNN takes the device for a graph, and reserves as much as the rubbish in it says.
    program = client("""
        cudnn = Cudnn()
        cudnn.descriptor("ENGINEHEUR", OPERATION_GRAPH=Graph(cudnn, gpu=75).device["DEVICEPROP"])
    """)
    run = spy.shim(program, **SAME_RUBBISH)
    assert "terminate called" in run.stderr
    assert spy.replay(run.file, REAL, **SAME_RUBBISH)["verdict"] == "reproduced"
