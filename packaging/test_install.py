"""Installs Lanewise by each route, away from the checkout, and runs the examples on the result."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from project import ROOT, cargo_metadata, install, output

OPENCL_PROGRAM = """
import numpy, pyopencl as cl, pyopencl.array
(platform,) = [it for it in cl.get_platforms() if it.name == "Lanewise"]
numbers = cl.array.arange(cl.CommandQueue(cl.Context(platform.get_devices())), 100, dtype=numpy.int32)
assert (2 * numbers).get().sum() == 9900
"""


def package(pattern: str) -> Path:
    return max(Path(cargo_metadata("--no-deps")["target_directory"], "packages").glob(pattern), key=os.path.getmtime)


class Machine(unittest.TestCase):
    """A user's folder, with the examples, a cache of its own, and no setting of Lanewise's or the loader's."""

    def setUp(self) -> None:
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(ROOT / "examples", self.home, dirs_exist_ok=True)
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("LANEWISE", "OCL_", "MAKE"))}
        self.env = kept | {"XDG_CACHE_HOME": str(self.home / "cache")}
        self.hidden = [ROOT]

    def add_to_path(self, folder: Path) -> None:
        self.env["PATH"] = f"{folder}:{self.env['PATH']}"

    def shell(self, script: str, *arguments: str | Path, status: int = 0) -> str:
        """Runs in a mount namespace, in which the hidden folders are empty."""
        hide = 'for folder in $HIDDEN; do mount -t tmpfs none "$folder"; done'
        command: list[str | Path] = ["unshare", "-rm", "sh", "-ec", f"(IFS=:; {hide})\n{script}", "sh", *arguments]
        env = self.env | {"HIDDEN": ":".join(map(str, self.hidden))}
        done = subprocess.run(command, cwd=self.home, env=env, capture_output=True, text=True, timeout=3600)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def check_programs(self, start_opencl: str = "lanewise run --") -> None:
        self.shell("lanewise info")
        self.shell("cc -O2 -ffp-contract=off mandelbrot.c -lOpenCL -lm -o mandelbrot")
        self.assertIn("Lanewise", self.shell(f"{start_opencl} ./mandelbrot picture.bmp"))
        self.shell("hipcc heat.hip -o heat && ./heat")
        self.shell("hipcc -fsanitize=address,undefined --coverage heat.hip -o heat && ./heat && ls heat-heat.gcda")

    def check_cuda(self) -> None:
        self.shell("lanewise-nvcc nbody.cu -o nbody && ./nbody")
        blas = "#include <cublas_v2.h>\nint main() { cublasHandle_t it; return cublasCreate(&it); }"
        self.shell('echo "$1" > blas.cu && lanewise-nvcc blas.cu -lcublas -o blas && ./blas', blas)
        self.shell('lanewise run --cuda -- python3 -c "$1"', "import ctypes; ctypes.CDLL('libcuda.so.1').cuInit")

    def check_wheel(self, requirement: str | Path) -> None:
        output(sys.executable, "-m", "venv", self.home / "venv")
        self.add_to_path(self.home / "venv/bin")
        subprocess.run(
            ["pip", "install", "--quiet", "--no-compile", requirement, "pyopencl"],
            cwd=self.home,
            env=self.env,
            check=True,
        )
        shutil.rmtree(self.home / "clone", ignore_errors=True)
        self.hidden.append(Path("/usr/lib/llvm-22"))
        self.check_programs()
        self.check_cuda()
        self.shell('python -c "$1"', OPENCL_PROGRAM)
        libraries = self.shell("ldd venv/lib/*/site-packages/lanewise/libexec/lanewise-compiler")
        foreign = [path for path in re.findall(r"=> (\S+)", libraries) if not path.startswith(str(self.home))]
        self.assertEqual([path for path in foreign if not re.search(r"/lib(c|m|gcc_s|stdc\+\+)\.so", path)], [])
        notices = [file.name for file in self.home.glob("venv/lib/*/site-packages/lanewise-*/licenses/*")]
        self.assertLessEqual({"LICENSE", "NOTICES", "libllvm22.txt"}, set(notices))


class Packages(Machine):
    def test_make_install_makes_a_prefix_that_can_be_moved(self) -> None:
        install(self.home / "first")
        prefix = (self.home / "first").rename(self.home / "it's moved")
        self.add_to_path(prefix / "bin")
        self.check_programs()
        self.check_cuda()
        self.assertIn("\nblake3 ", (prefix / "share/doc/lanewise/NOTICES").read_text())
        self.shell(
            'bash -c \'. "$0"; complete -p lanewise\' "$1"', prefix / "share/bash-completion/completions/lanewise"
        )

    def test_the_deb_registers_the_driver(self) -> None:
        deb = package("*.deb")
        output("apt-get", "install", "--simulate", deb)
        output("dpkg-deb", "--extract", deb, self.home / "root")
        self.add_to_path(self.home / "root/usr/bin")
        registration = self.home / "root/etc/OpenCL/vendors/lanewise.icd"
        registration.write_text(f"{self.home}/root{registration.read_text()}")
        self.check_programs(start_opencl="OCL_ICD_VENDORS=root/etc/OpenCL/vendors")
        self.check_cuda()

    def test_the_wheel_needs_no_llvm_and_serves_pyopencl(self) -> None:
        self.check_wheel(package("*.whl"))


class Mpi(Machine):
    def test_ranks_share_the_cores_and_the_compiling(self) -> None:
        install(self.home / "prefix")
        self.add_to_path(self.home / "prefix/bin")
        self.shell("OMPI_CXX=hipcc mpicxx halo.hip -o halo")

        def cores(options: str) -> list[int]:
            shown = self.shell(f"mpirun --allow-run-as-root --oversubscribe {options} ./halo")
            self.assertIn("every rank's rows are right", shown)
            return [int(count) for count in re.findall(r"(\d+) compute units", shown)]

        self.env |= {
            "LANEWISE_COMPILER": str(shutil.copy(ROOT / "packaging/logging_compiler.py", self.home)),
            "REAL_COMPILER": str(self.home / "prefix/libexec/lanewise-compiler"),
            "REQUESTS": str(self.home / "requests"),
        }
        four = cores("-n 4 --bind-to none")
        requests = (self.home / "requests").read_text().split()
        self.assertCountEqual(requests, set(requests))
        (whole,) = cores("-n 1 --bind-to none")
        self.assertEqual(sum(four), max(whole, 4))
        self.assertEqual(sum(cores("-n 2 --bind-to none")), max(whole, 2))
        self.assertEqual(cores("-n 1 --bind-to hwthread"), [1])


class FromGit(Machine):
    """Each of these builds the committed source anew, which takes minutes."""

    def setUp(self) -> None:
        super().setUp()
        output("git", "clone", "--quiet", ROOT, self.home / "clone")
        self.url = (self.home / "clone").as_uri()

    def test_cargo_install(self) -> None:
        self.shell('cargo install --locked --git "$1" --root cargo && rm -rf clone', self.url)
        self.hidden.append(Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo")))
        self.add_to_path(self.home / "cargo/bin")
        self.check_programs()

    def test_pip_install(self) -> None:
        self.check_wheel(f"git+{self.url}")

    def test_a_dependant_builds_without_llvm_and_is_told_to_install_the_compiler(self) -> None:
        install(self.home / "prefix")
        self.hidden.append(Path("/usr/lib/llvm-22"))
        self.env["CARGO_TARGET_DIR"] = str(self.home / "target")
        self.shell("cargo new --quiet user && cp clone/crates/lanewise/examples/scale.rs user/src/main.rs")
        self.shell('cd user && cargo add --git "$1" lanewise && cargo build && rm -rf ../clone', self.url)
        self.assertIn("cargo install --locked", self.shell("target/debug/user", status=1))
        self.add_to_path(self.home / "prefix/bin")
        self.assertIn("were right", self.shell("target/debug/user"))


if __name__ == "__main__":
    unittest.main()
