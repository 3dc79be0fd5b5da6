"""Runs programs with and without the shim, and the cudnnspy command."""

import json
import os
import platform
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CUDNNSPY_BUILD", CHECKOUT / "build")).resolve()
CACHE = Path(os.environ.get("CUDNNSPY_CACHE", Path.home() / ".cache/cudnnspy"))
SHIM = BUILD / "lib/libcudnnspy.so"
COMMAND = BUILD / "bin/cudnnspy"
TORCH_PYTHON = CACHE / "torch/bin/python"

_PATHS = json.loads((BUILD / "tests/paths.json").read_text())
CUDNN = Path(_PATHS["cudnn"])
CUDART = Path(_PATHS["cudart"])
CUBLAS_LT = CUDART.with_name("libcublasLt.so.13")
CUDA_INCLUDE = Path(_PATHS["include"])

# A cross build's programs run under qemu, in a folder of Debian's packages for their processor.
ARM_ROOT = Path(_PATHS["arm_root"]) if _PATHS.get("arm_root") else None
# With large pages, qemu 7.2 faults on valid vector loads. Its own pointer signatures are faster.
ARM_CPU = "max,sve=off,pauth-impdef=on"
EMULATOR = ["qemu-aarch64-static", "-L", ARM_ROOT, "-cpu", ARM_CPU] if ARM_ROOT else []
PYTHON = str(ARM_ROOT / "usr/bin/python3") if ARM_ROOT else sys.executable
PROCESSOR = "aarch64" if ARM_ROOT else platform.machine()
COMPILER = "aarch64-linux-gnu-g++" if ARM_ROOT else "g++"

# Environments. The first hides any GPU that the machine has.
REAL = {"LD_LIBRARY_PATH": f"{CUDNN.parent}:{CUDART.parent}", "CUDA_VISIBLE_DEVICES": ""}
# cuDNN leaves parts of new descriptors unset. This fills them alike, whatever the heap's history.
SAME_RUBBISH = {"MALLOC_PERTURB_": 165, "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
SIMULATED = {"LD_LIBRARY_PATH": BUILD / "simgpu"}


def simulated(faults="", **settings):
    """Keyword arguments are SIMGPU_ settings, or in capitals, any other variable."""
    named = {key if key.isupper() else f"SIMGPU_{key.upper()}": v for key, v in settings.items()}
    return SIMULATED | {"SIMGPU_FAULTS": faults} | named


def torch_cudnn():
    return next(CACHE.glob("torch/lib/*/site-packages/nvidia/cudnn/lib/libcudnn.so.9"))


def python(code):
    return [PYTHON, "-c", code]


def client(code):
    """Python code with support/client.py imported."""
    return python(f"from support.client import *\n{textwrap.dedent(code)}")


def torch_script(path, *arguments):
    """On the simulated GPU."""
    return [TORCH_PYTHON, CHECKOUT / "tests/simgpu/launch.py", CHECKOUT / path, *arguments]


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    files: list

    @property
    def file(self):
        assert len(self.files) == 1, f"{len(self.files)} files\n{self.stderr}"
        return self.files[0]

    @property
    def recording(self):
        return json.loads(self.file.read_text())

    @property
    def recordings(self):
        found = [json.loads(path.read_text()) for path in self.files]
        return sorted(found, key=lambda recording: recording["failure"]["time"])

    @property
    def json(self):
        return json.loads(self.stdout)


INHERITED = ("PATH", "HOME", "LANG", "QEMU_PAGESIZE")


def environment(*additions):
    inherited = {k: v for k, v in os.environ.items() if k in INHERITED}
    modules = f"{CHECKOUT / 'tests'}:{CHECKOUT / 'core/api'}"
    own = {"PYTHONPATH": modules, "PYTHONPYCACHEPREFIX": BUILD / "pycache", "CUDNNSPY_BUILD": BUILD}
    return {k: str(v) for part in (inherited, own, *additions) for k, v in part.items()}


class Spy:
    """Each process gets a new working folder, so its files are its own."""

    def __init__(self, folder, emulator=EMULATOR):
        self.folder = folder
        self.emulator = emulator
        self.runs = 0

    def plain(self, command, env=REAL, timeout=300, stdin=None, **variables):
        self.runs += 1
        folder = self.folder / f"run{self.runs}"
        folder.mkdir()
        done = subprocess.run(
            [str(word) for word in (*self.emulator, *command)],
            cwd=folder,
            env=environment(env, variables),
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
        )
        files = sorted(folder.rglob("cudnnspy-*.json"))
        stderr = re.sub(r"qemu: uncaught target signal .*\n", "", done.stderr)
        return Run(done.returncode, done.stdout, stderr, files)

    def shim(self, command, env=REAL, **options):
        return self.plain(command, env, **{"LD_PRELOAD": SHIM, **options})

    def command(self, *arguments, env=REAL, **options):
        return self.plain([COMMAND, *arguments], env, **options)

    def replay(self, file, env=REAL, *arguments, **options):
        """The JSON result, after checking that the exit status agrees with it."""
        run = self.command("replay", "--json", file, *arguments, env=env, **options)
        statuses = {"passed": 0, "reproduced": 1, "different": 3, "cannot-run": 4}
        assert run.status != 2, run.stderr
        assert run.status == statuses[run.json["verdict"]]
        return run.json

    def write(self, recording):
        self.runs += 1
        path = self.folder / f"edited{self.runs}.json"
        path.write_text(json.dumps(recording))
        return path

    def compile(self, name, source, *flags):
        """A program, or with -shared a library, from C++ text."""
        target = self.folder / name
        target.parent.mkdir(exist_ok=True)
        options = ["-std=c++20", "-fPIC", "-pthread", "-w", "-isystem", CUDA_INCLUDE, "-o", target]
        command = [COMPILER, *options, "-x", "c++", "-", "-x", "none", *flags]
        subprocess.run([str(word) for word in command], input=source, text=True, check=True)
        return target
