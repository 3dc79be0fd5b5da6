"""`sequences.py FIRST COUNT` makes a random sequence of real cuDNN calls for each seed.

They run in child processes, since cuDNN crashes on some, each child in a folder named after its
first seed. A line of output is a seed, a wait status, and all that cuDNN told the sequence.
"""

import ctypes
import json
import mmap
import os
import random
import re
import signal
import sys
import threading
from ctypes import byref, c_double, c_int, c_int64, c_void_p

from support.client import ENUMS, SPEC, Cudnn, Graph, ints, packed

NINE = next(version for version in SPEC.versions if version.tag == "libcudnn.so.9")
FUNCTIONS = {function.name: function for function in SPEC.functions if NINE in function.versions}
ODD_NUMBERS = [0, -1, 1, 2, 9, 13, 65536, 2**30, 2**31 - 1, -(2**31)]
UNKNOWN_ENUMS = [-1, 77, 99999, 2**31 - 1]
PER_PROCESS = 25
LIBC = ctypes.CDLL(None)


def needs_no_gpu(function):
    types = {parameter.plain_type for parameter in function.parameters}
    roles = {parameter.role for parameter in function.parameters}
    return (
        any(kind.endswith("Descriptor_t") for kind in types)
        and not types & {"cudnnHandle_t", "cudnnBackendDescriptor_t"}
        and roles <= {"", "sets", "fills", "array", "output", "element"}
        and "no-replay" not in function.options
    )


LEGACY = [function for function in FUNCTIONS.values() if needs_no_gpu(function)]
SETTERS = [function for function in LEGACY if function.parameters[0].role == "sets"]


def reads_unset_memory(name, arguments):
    """cuDNN 9.19 checks the channels of a vectorized tensor even if it was given none.

    Its answer then depends on what was on the stack, with or without the shim.
    """
    vectorized = ENUMS["CUDNN_TENSOR_NCHW_VECT_C"]
    return (
        name == "cudnnSetTensorNdDescriptorEx" and arguments[1] == vectorized and arguments[3] < 2
    )


class Fence:
    """Copies of arrays that end where memory does, so that reading too far is always a crash."""

    SLOTS = 16

    def __init__(self):
        self.memory = mmap.mmap(-1, 2 * self.SLOTS * mmap.PAGESIZE, mmap.MAP_PRIVATE)
        start = ctypes.addressof(ctypes.c_char.from_buffer(self.memory))
        self.ends = [start + (2 * slot + 1) * mmap.PAGESIZE for slot in range(self.SLOTS)]
        for end in self.ends:
            assert LIBC.mprotect(c_void_p(end), mmap.PAGESIZE, 0) == 0

    def copy(self, array, slot):
        copy = type(array).from_address(self.ends[slot] - ctypes.sizeof(array))
        copy[:] = array[:]
        return copy


class Careless(Cudnn):
    """Now and then gets one argument of a call wrong, and carries on whatever the status."""

    def __init__(self, dll, seed, fence, transcript):
        super().__init__(dll)
        self.random, self.fence, self.transcript = random.Random(seed), fence, transcript
        self.mistakes = 0
        self.live = {kind: [] for kind in SPEC.objects}

    @property
    def must(self):
        return self

    def note(self, *facts):
        os.write(self.transcript, f"{' '.join(map(str, facts))}\n".encode())

    def wrong(self, parameter, value):
        pick, kind = self.random.choice, parameter.plain_type
        if kind in SPEC.objects:
            return pick([None, *[c_void_p(address) for address in self.live[kind][-4:]]])
        if kind in SPEC.enums:
            return pick([pick(SPEC.enums[kind]).value, pick(UNKNOWN_ENUMS)])
        if kind == "double":
            return pick([-1.0, 0.0, 1e300, float("inf"), float("nan")])
        if not kind.endswith("*"):
            return pick(ODD_NUMBERS + [2**40, -(2**63)] * (kind == "int64_t"))
        numbers = isinstance(value, ctypes.Array) and value._type_ in (c_int, c_int64)
        if not numbers or parameter.role == "output" or self.random.random() < 0.2:
            return None
        value[self.random.randrange(len(value))] = pick(ODD_NUMBERS)
        return value

    def __getattr__(self, name):
        real, parameters = super().__getattr__(name), FUNCTIONS[name].parameters
        roles = [parameter.role for parameter in parameters]

        def call(*arguments):
            arguments = list(arguments)
            if self.random.random() < self.mistakes and not {"creates", "destroys"} & set(roles):
                at = self.random.randrange(len(arguments))
                arguments[at] = self.wrong(parameters[at], arguments[at])
            for slot, value in enumerate(arguments):
                # A getter reads the descriptors that it is to fill.
                holds_objects = getattr(value, "_type_", None) is c_void_p
                if holds_objects or (roles[slot] in ("array", "attribute") and value is not None):
                    arguments[slot] = self.fence.copy(value, slot)
            if reads_unset_memory(name, arguments):
                return None
            status = real(*arguments)
            self.note(name, status)
            if status == 0 and "creates" in roles:
                at = roles.index("creates")
                self.live[parameters[at].plain_type[:-1]].append(arguments[at]._obj.value)
            elif status == 0 and "destroys" in roles:
                self.live[parameters[0].plain_type].remove(arguments[0].value)
            return status

        return call

    def read_reason(self):
        text = ctypes.create_string_buffer(self.random.choice([8, 4096]))
        self.dll.cudnnGetLastErrorString(text, ctypes.c_size_t(len(text)))
        # Some reasons quote an address.
        self.note(re.sub(rb"#|0x[0-9a-f]+", b"", text.value))

    def some_object(self, kind):
        if kind == "cudnnDropoutDescriptor_t":
            return None
        if self.live[kind] and self.random.random() < 0.8:
            return c_void_p(self.random.choice(self.live[kind]))
        made = self.make(f"cudnnCreate{kind[5:-2]}")
        setters = [f for f in SETTERS if f.parameters[0].plain_type == kind]
        whole = [f for f in setters if "slot" not in f.options]
        self.legacy_call(self.random.choice(whole), made)
        return made

    def plausible(self, function, parameter, dims):
        kind, name = parameter.plain_type, parameter.name
        if kind in SPEC.objects:
            return self.some_object(kind)
        if parameter.role == "output":
            return (c_int64 * 16)()
        if parameter.role == "element":
            return (c_double * 1)(0.5)
        if kind in SPEC.enums:
            return SPEC.enums[kind][-(self.random.random() < 0.1)].value
        spatial = "Convolution" in function.name or "Pooling" in function.name
        if name.startswith(("nbDims", "arrayLength")):
            return 2 if spatial and parameter.role == "" and "Set" in function.name else 4
        if kind == "double":
            return 1.0
        if parameter.role == "array":
            named = {
                "dimA": dims,
                "filterDimA": dims,
                "strideA": packed(dims),
                "padBeforeA": [0] * 4,
            }
            return ints(*([1, 1] if spatial else named.get(name, [1] * 4)))
        named = dict(zip("nchw", dims)) | {"k": dims[0], "batchSize": 4, "auxFlags": 0}
        return (named | dict(zip([f"{a}Stride" for a in "nchw"], packed(dims)))).get(name, 1)

    def legacy_call(self, function, subject=None):
        dims = [self.random.randint(1, 4), 8, 3, 3]
        given = [subject] if subject else []
        rest = function.parameters[len(given) :]
        arguments = given + [self.plausible(function, parameter, dims) for parameter in rest]
        getattr(self, function.name)(*arguments)
        for parameter, value in zip(function.parameters, arguments):
            if parameter.role == "output" and parameter.plain_type[:-1] not in SPEC.objects:
                self.note(bytes(value).rstrip(b"\0").hex())

    def change_often(self):
        """Enough for a history to be compacted."""
        tensor = self.some_object("cudnnTensorDescriptor_t")
        setters = [f for f in SETTERS if f.parameters[0].plain_type == "cudnnTensorDescriptor_t"]
        for _ in range(40):
            self.legacy_call(self.random.choice(setters), tensor)

    def destroy(self):
        kinds = [kind for kind, addresses in self.live.items() if addresses]
        for kind in self.random.sample(kinds, min(len(kinds), 1)):
            backend = kind == "cudnnBackendDescriptor_t"
            name = "cudnnBackendDestroyDescriptor" if backend else f"cudnnDestroy{kind[5:-2]}"
            getattr(self, name)(c_void_p(self.random.choice(self.live[kind])))

    def plan_a_convolution(self):
        kind = self.random.choice(["CUDNN_DATA_FLOAT", "CUDNN_DATA_HALF", "CUDNN_DATA_BFLOAT16"])
        graph = Graph(self, gpu=self.random.choice([75, 80, 90]), kind=kind)
        for config in graph.configs(self.random.randint(1, 4)):
            if plan := graph.plan(config):
                size = c_int64(-1)
                attribute = "CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE", "CUDNN_TYPE_INT64"
                self.cudnnBackendGetAttribute(plan, *attribute, 1, byref(c_int64()), byref(size))
                self.note(size.value)

    def misuse_the_backend(self):
        kinds = [m.value for m in SPEC.enums["cudnnBackendDescriptorType_t"]] + UNKNOWN_ENUMS
        made = c_void_p()
        if self.random.random() < 0.5:
            made = self.backend_tensor(1, (2, 8, 4, 4))
            self.set(made, "TENSOR_UNIQUE_ID", "INT64", 2)
        elif self.cudnnBackendCreateDescriptor(self.random.choice(kinds), byref(made)) == 0:
            self.cudnnBackendFinalize(made)

    def outlast_the_recent_calls(self):
        """Of tensors that are never looked at."""
        made, create = c_void_p(), self.dll.cudnnCreateTensorDescriptor
        for batch in range(1, 70):
            statuses = (
                create(byref(made)),
                self.dll.cudnnSetTensor4dDescriptor(made, 0, 0, batch, 1, 1, 1),
            )
            assert (*statuses, self.dll.cudnnDestroyTensorDescriptor(made)) == (0, 0, 0)

    def on_another_thread(self):
        """With the same objects."""
        steps = [self.destroy, *[lambda: self.legacy_call(self.random.choice(LEGACY))] * 3]
        chosen = self.random.choices(steps, k=3)
        thread = threading.Thread(target=lambda: [step() for step in chosen])
        thread.start()
        thread.join()

    def run(self):
        self.mistakes = self.random.choice([0, 0.01, 0.03, 0.1])
        steps = {
            lambda: self.legacy_call(self.random.choice(LEGACY)): 40,
            self.read_reason: 10,
            self.destroy: 4,
            self.on_another_thread: 2,
            self.outlast_the_recent_calls: 1,
            self.misuse_the_backend: 1,
            self.plan_a_convolution: 1,
            self.change_often: 0.5,
        }
        for step in self.random.choices(list(steps), steps.values(), k=self.random.randint(3, 25)):
            step()
        self.read_reason()


def main(first, count):
    # So that the children need not each load cuDNN's parts.
    cudnn, fence = Cudnn(), Fence()
    Graph(cudnn).first_plan(), cudnn.convolution(), cudnn.make("cudnnCreateRNNDescriptor")
    seed, end = first, first + count
    while seed < end:
        transcript = os.memfd_create("transcript")
        if (child := os.fork()) == 0:
            os.mkdir(str(seed))
            os.chdir(str(seed))
            for own in range(seed, min(end, seed + PER_PROCESS)):
                os.write(transcript, b"#")
                Careless(cudnn.dll, own, fence, transcript).run()
            os._exit(0)
        status = os.waitpid(child, 0)[1] & ~0x80  # Whether it left a core.
        # Which of the two a wild address gives depends on where memory was mapped.
        status = signal.SIGSEGV if status == signal.SIGBUS else status
        sequences = os.pread(transcript, 1 << 24, 0).decode().split("#")[1:]
        os.close(transcript)
        for number, told in enumerate(sequences, 1):
            print(json.dumps([seed, status if number == len(sequences) else 0, told.splitlines()]))
            seed += 1


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
