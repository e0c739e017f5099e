"""Builds a Debian package into the folder that the argument names.

The installation lies whole in /usr/lib/lanewise, so that its HIP headers and libraries do not collide with ROCm's.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from project import SUMMARY, install, output, version

HOME = "usr/lib/lanewise"
# Rust programs look for the compiler in ../libexec from each folder on PATH.
LINKED = ["bin/lanewise", "bin/hipcc", "bin/hipconfig", "bin/lanewise-nvcc", "libexec/lanewise-compiler"]
LINKED_SCRIPTS = ["bin/rocm_agent_enumerator"]


def library_packages(work: Path, binaries: list[Path]) -> str:
    (work / "debian").mkdir()
    (work / "debian/control").touch()
    return output("dpkg-shlibdeps", "-O", *binaries, cwd=work).strip().removeprefix("shlibs:Depends=")


def build(work: Path, folder: Path) -> None:
    root = work / "root"
    home = root / HOME
    install(home)
    shutil.move(home / "share", root / "usr/share")
    (root / "usr/share/zsh/site-functions").rename(root / "usr/share/zsh/vendor-completions")
    (root / "usr/share/doc/lanewise/LICENSE").rename(root / "usr/share/doc/lanewise/copyright")
    for place in LINKED + LINKED_SCRIPTS:
        (root / "usr" / place).parent.mkdir(exist_ok=True)
        (root / "usr" / place).symlink_to(f"../lib/lanewise/{place}")
    (root / "etc/OpenCL/vendors").mkdir(parents=True)
    (root / "etc/OpenCL/vendors/lanewise.icd").write_text(f"/{HOME}/lib/liblanewise.so\n")

    (root / "DEBIAN").mkdir()
    libraries = library_packages(work, [home / place for place in [*LINKED, "lib/liblanewise.so"]])
    control = {
        "Package": "lanewise",
        "Version": version(),
        "Architecture": "amd64",
        "Maintainer": "The Lanewise project",
        "Installed-Size": output("du", "-sk", root).split()[0],
        "Section": "libs",
        "Priority": "optional",
        "Depends": f"{libraries}, clang-22, libclang-rt-22-dev, ocl-icd-libopencl1 | libopencl1",
        "Provides": "opencl-icd",
        "Conflicts": "hipcc, rocminfo",
        "Description": SUMMARY,
    }
    (root / "DEBIAN/control").write_text("".join(f"{field}: {value}\n" for field, value in control.items()))
    folder.mkdir(parents=True, exist_ok=True)
    print(output("dpkg-deb", "--root-owner-group", "-Zgzip", "--build", root, folder), end="")


if __name__ == "__main__":
    os.umask(0o022)
    with tempfile.TemporaryDirectory() as scratch:
        build(Path(scratch), Path(sys.argv[1]).resolve())
