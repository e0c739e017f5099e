"""The build backend for pip. The wheel is a whole installation, with clang and every library that LLVM needs."""

import os
import platform
import re
import shutil
import sys
import tempfile
from pathlib import Path

from project import ROOT, SUMMARY, install, output, version

LLVM = Path(os.environ.get("LLVM_SYS_221_PREFIX", "/usr/lib/llvm-22"))
RESOURCES = "lib/clang/22"
COMMANDS = ["lanewise", "hipcc", "hipconfig", "rocm_agent_enumerator", "lanewise-nvcc", "lanewise-compiler"]
# What the manylinux tag lets a wheel expect of the system.
SYSTEM_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so")
# PyOpenCL's wheels have a loader of their own, which also reads the folder that it lies in.
PYOPENCL_ICD = ("pyopencl/.libs/lanewise.icd", "$ORIGIN/../../lanewise/lib/liblanewise.so\n")


def metadata() -> str:
    fields = f"Name: lanewise\nVersion: {version()}\nSummary: {SUMMARY}\nLicense: Apache-2.0\n"
    return f"Metadata-Version: 2.1\n{fields}"


def write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def replace_links(home: Path) -> None:
    """A wheel cannot hold links. A script stands in for a program, and a linker script for a library.

    A library that is found only at run time becomes an empty one that depends on ours.
    """
    for link in [path for path in home.rglob("*") if path.is_symlink()]:
        target = link.readlink()
        link.unlink()
        if ".so" in link.suffixes[:-1]:
            needs = ["-Wl,--no-as-needed", f"-L{home}/lib", "-llanewise", f"-Wl,-rpath,$ORIGIN/{target.parent}"]
            output("cc", "-shared", "-nostdlib", "-o", link, *needs)
        elif link.suffix == ".so":
            link.write_text(f"INPUT({target})\n")
        else:
            link.write_text(f'#!/bin/sh\nexec "$(dirname "$0")/{target}" "$@"\n')
            link.chmod(0o755)


def bundle_llvm(home: Path) -> list[Path]:
    """Returns the system's files that it took."""
    bundle, compiler = home / "libexec/llvm", home / "libexec/lanewise-compiler"
    needed = re.findall(r"(\S+) => (/\S+)", output("ldd", compiler, LLVM / "bin/clang"))
    files = {bundle / "lib" / name: Path(path) for name, path in needed if not SYSTEM_LIBRARY.match(name)}
    files[bundle / "bin/clang"] = LLVM / "bin/clang"
    for target, source in files.items():
        copy(source, target)
        output("patchelf", "--set-rpath", "$ORIGIN/../lib", target)
    output("patchelf", "--set-rpath", "$ORIGIN/llvm/lib", compiler)
    for folder in ("include", "share"):
        shutil.copytree(LLVM / RESOURCES / folder, bundle / RESOURCES / folder)
    # What programs link for the sanitizers, coverage and profiling.
    runtimes = [file for file in (LLVM / RESOURCES).glob("lib/*/*") if "x86_64" in str(file.relative_to(LLVM))]
    for file in runtimes:
        copy(file, bundle / file.relative_to(LLVM))
    # Beside the driver, where a program that hipcc linked with -fopenmp looks.
    copy(LLVM / "lib/libomp.so", home / "lib/libomp.so.5")
    (home / "lib/libomp.so").symlink_to("libomp.so.5")
    return [*files.values(), LLVM / "lib/libomp.so", runtimes[0]]


def keep_notices(files: list[Path], folder: Path) -> None:
    for file in files:
        # With a merged /usr, dpkg may know a file under either of its paths.
        pattern = "*" + str(file.resolve()).removeprefix("/usr")
        package = output("dpkg-query", "--search", pattern).split(":")[0]
        copy(Path("/usr/share/doc") / package / "copyright", folder / f"{package}.txt")


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    tag = f"py3-none-manylinux_{platform.libc_ver()[1].replace('.', '_')}_x86_64"
    name = f"lanewise-{version()}"
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        home, info = root / "lanewise", root / f"{name}.dist-info"
        install(home)
        copy(ROOT / "packaging/launcher.py", home / "__init__.py")
        write(root / PYOPENCL_ICD[0], PYOPENCL_ICD[1])

        write(info / "METADATA", metadata())
        write(info / "WHEEL", f"Wheel-Version: 1.0\nGenerator: lanewise\nRoot-Is-Purelib: false\nTag: {tag}\n")
        scripts = "".join(f"{command} = lanewise:_become\n" for command in COMMANDS)
        write(info / "entry_points.txt", f"[console_scripts]\n{scripts}")
        shutil.move(home / "share/doc/lanewise", info / "licenses")
        keep_notices(bundle_llvm(home), info / "licenses")
        (home / "lanewise-cuda/lib64/liblanewise.so").unlink()
        replace_links(home)
        output(sys.executable, "-m", "wheel", "pack", "--dest-dir", Path(wheel_directory).resolve(), root)
    return f"{name}-{tag}.whl"


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: object = None) -> str:
    folder = f"lanewise-{version()}.dist-info"
    write(Path(metadata_directory, folder, "METADATA"), metadata())
    return folder


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name = f"lanewise-{version()}"
    archive = Path(sdist_directory, f"{name}.tar.gz").resolve()
    output(
        "git", "archive", f"--prefix={name}/", f"--add-virtual-file={name}/PKG-INFO:{metadata()}", "-o", archive, "@"
    )
    return archive.name
