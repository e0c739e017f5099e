"""Lanewise's installation, which lies in this package's folder, and the commands that start its programs."""

import os
import signal
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
LIBRARY = ROOT / "lib/liblanewise.so"


def _become() -> None:
    name = Path(sys.argv[0]).name
    program = ROOT / ("libexec" if name == "lanewise-compiler" else "bin") / name
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, [str(program), *sys.argv[1:]])
