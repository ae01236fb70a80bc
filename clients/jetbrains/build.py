"""Builds the release's archive: this folder, with a wheel for install.py to install.

usage: python clients/jetbrains/build.py WHEEL FOLDER
"""

import re
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

HERE = Path(__file__).resolve().parent
# installer.json expects this name, whatever the version.
NAME = "sergeant-jetbrains"


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit("usage: build.py WHEEL FOLDER")
    wheel, folder = map(Path, sys.argv[1:])
    named = re.fullmatch(r"sergeant_lsp-([^-]+)-.+\.whl", wheel.name)
    if not named or not wheel.is_file():
        sys.exit(f"{wheel} is not Sergeant's wheel.")
    others = (HERE / "README.md", HERE / "install.py", HERE.parent.parent / "LICENSE", wheel)
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"{NAME}-{named[1]}.zip"
    with ZipFile(target, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for file in (*sorted(HERE.glob("*.json")), *others):
            archive.write(file, f"{NAME}/{file.name}")
    print(target)


if __name__ == "__main__":
    main()
