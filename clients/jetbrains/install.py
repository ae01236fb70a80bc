"""Installs Sergeant into a private environment, where installer.json looks for it.

It takes the wheel beside this file, or the clone around it. Sergeant is not on PyPI, so it is
never installed by name; its dependencies come from pip's usual index.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ENVIRONMENT = Path.home() / ".lsp4ij" / "lsp" / "sergeant"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")

_IS_NEW_ENOUGH = "import sys; sys.exit(sys.version_info < (3, 11))"


def source() -> Path:
    # Unpacking a release over the last one leaves both wheels.
    wheels = sorted(
        HERE.glob("sergeant_lsp-*.whl"),
        key=lambda wheel: [int(part) for part in re.findall(r"\d+", wheel.name.split("-")[1])],
    )
    if wheels:
        return wheels[-1]
    clone = HERE.parent.parent
    if clone / "clients" / "jetbrains" == HERE and (clone / "sergeant_lsp").is_dir():
        return clone
    sys.exit(f"There is no wheel in {HERE}. Unpack the whole archive, and run this again.")


def python() -> str:
    """macOS's own `python3` is too old, and a newer one often stands beside it."""
    others = (shutil.which(f"python3.{minor}") for minor in range(11, 20))
    for program in filter(None, (sys.executable, *others)):
        if subprocess.run([program, "-I", "-c", _IS_NEW_ENOUGH]).returncode == 0:
            return program
    sys.exit("Sergeant needs Python 3.11 or later. Install one, and run this again.")


def run(program: object, *arguments: object) -> None:
    # Isolated, so that no file of the current folder is imported.
    if subprocess.run([str(program), "-I", "-m", *map(str, arguments)]).returncode:
        sys.exit(f"Sergeant was not installed: {arguments[0]} failed, as it says above.")


def main() -> None:
    chosen = source()
    own_python = shutil.which(str(PROGRAMS / ("python.exe" if os.name == "nt" else "python")))
    if not own_python or not any(PROGRAMS.glob("pip*")):
        run(python(), "venv", "--clear", ENVIRONMENT)
    install = (PROGRAMS / "python", "pip", "install", "--quiet", "--disable-pip-version-check")
    run(*install, chosen)
    if chosen.is_file():
        # pip keeps what is there if the version is the same.
        run(*install, "--force-reinstall", "--no-deps", chosen)
    print(f'Sergeant is installed. Its command is: "{PROGRAMS / "sergeant-lsp"}" --stdio')


if __name__ == "__main__":
    main()
