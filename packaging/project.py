"""What every package says of Lanewise, and how it gets the files."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SUMMARY = "Runs OpenCL, HIP and CUDA programs on CPUs and NVIDIA GPUs"


def output(*command: str | Path, cwd: Path = ROOT) -> str:
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def cargo_metadata(*options: str) -> Any:
    return json.loads(output(os.environ.get("CARGO", "cargo"), "metadata", "--format-version=1", *options))


def version() -> str:
    return str(cargo_metadata("--no-deps")["packages"][0]["version"])


def install(prefix: Path) -> None:
    # The prefix travels in the environment, where nothing in it is special to make or to the shell.
    subprocess.run(["make", "install", "DESTDIR="], cwd=ROOT, env=os.environ | {"PREFIX": str(prefix)}, check=True)
