"""Writes the licence notices of all that is linked into Lanewise to the folder that the argument names."""

import re
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from project import cargo_metadata, output

NOTICE = re.compile(r"LICEN[CS]E|COPYING|COPYRIGHT|NOTICE", re.IGNORECASE)


def linked_crates() -> list[Any]:
    metadata = cargo_metadata("--filter-platform=x86_64-unknown-linux-gnu")
    dependencies = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
    reached = list(metadata["workspace_members"])
    for crate in reached:
        linked = (it["pkg"] for it in dependencies[crate] if any(use["kind"] is None for use in it["dep_kinds"]))
        reached += [it for it in linked if it not in reached]
    return [crate for crate in metadata["packages"] if crate["id"] in reached and crate["source"]]


def crate_notices() -> Iterator[tuple[str, str]]:
    for crate in linked_crates():
        title = f"{crate['name']} {crate['version']} ({crate['license']})"
        files = [file for file in sorted(Path(crate["manifest_path"]).parent.iterdir()) if NOTICE.match(file.name)]
        texts = [file.read_text(errors="replace") for file in files if file.is_file()]
        for text in texts or [f"By {', '.join(crate['authors'])}; see {crate['repository']}"]:
            yield title, text


def toolchain_notices() -> dict[str, Path]:
    """Of Rust's standard library, of lld, which stands for clang's headers too, and of CCCL if the build has it."""
    rust = Path(output("rustc", "--print=sysroot").strip())
    cccl = Path("dist/cuda/LICENSE-cccl")
    return ({"NOTICES-cccl": cccl} if cccl.exists() else {}) | {
        "NOTICES-rust.html": rust / "share/doc/rust/COPYRIGHT-library.html",
        "NOTICES-llvm": Path("/usr/share/doc/liblld-22-dev/copyright"),
    }


def main(folder: Path) -> None:
    users = defaultdict(list)
    for title, text in crate_notices():
        users[text.strip()].append(title)
    with open(folder / "NOTICES", "w", encoding="utf-8") as file:
        for text, titles in users.items():
            print("=" * 80, *titles, "=" * 80, text, "", sep="\n", file=file)
    for name, source in toolchain_notices().items():
        if source.exists():
            shutil.copyfile(source, folder / name)
        else:
            print(f"warning: {source} is missing, so add {name} before passing this build on", file=sys.stderr)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
