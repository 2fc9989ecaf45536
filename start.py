"""From a fresh clone to a window, or to the tests. Everything is installed in .venv.

python start.py         opens napari with a sample segmented
python start.py test    runs the tests; further arguments go to pytest
"""

import os
import shutil
import subprocess
import sys
import venv
from ctypes.util import find_library
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PYTHON = ROOT / ".venv" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

# What Qt and napari load on Linux and no wheel holds, with its package on Debian and Ubuntu.
LIBRARIES = {
    "dbus-1": "libdbus-1-3",
    "EGL": "libegl1",
    "fontconfig": "libfontconfig1",
    "GL": "libgl1",
    "glib-2.0": "libglib2.0-0",
    "OpenGL": "libopengl0",
    "xkbcommon-x11": "libxkbcommon-x11-0",
    "xcb-cursor": "libxcb-cursor0",
    "xcb-icccm": "libxcb-icccm4",
    "xcb-image": "libxcb-image0",
    "xcb-keysyms": "libxcb-keysyms1",
    "xcb-randr": "libxcb-randr0",
    "xcb-render-util": "libxcb-render-util0",
    "xcb-shape": "libxcb-shape0",
}


def run(*command: object) -> None:
    words = [str(word) for word in command]
    print("+", *words, flush=True)
    if status := subprocess.call(words):
        sys.exit(status)


def install_system_packages(*, testing: bool) -> None:
    missing = [package for name, package in LIBRARIES.items() if not find_library(name)]
    if not shutil.which("g++"):  # pyjpegls has no wheel.
        missing += ["g++"]
    if testing and not shutil.which("xvfb-run"):
        missing += ["xvfb", "xauth"]
    if missing and not shutil.which("apt-get"):
        sys.exit(f"Install your system's packages for these, and try again: {' '.join(missing)}")
    if missing:
        apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
        run(*apt, "update", "-qq")
        run(*apt, "install", "-y", "-qq", "fonts-dejavu-core", "libgl1-mesa-dri", *missing)


def main(arguments: list[str]) -> None:
    testing = arguments[:1] == ["test"]
    if arguments and not testing:
        sys.exit(__doc__)
    if sys.version_info < (3, 14):  # noqa: UP036
        sys.exit(f"Python 3.14 or later is needed, and this is {sys.version.split()[0]}.")
    os.chdir(ROOT)
    if sys.platform == "linux":
        install_system_packages(testing=testing)
    if not PYTHON.exists():
        venv.create(ROOT / ".venv", with_pip=True, symlinks=sys.platform != "win32")
    run(PYTHON, "-m", "pip", "install", "--editable", ".[gui,test]" if testing else ".[gui]")
    if testing:
        # A display of their own, since the tests need the keyboard's focus.
        display = ["xvfb-run", "-a"] if sys.platform == "linux" else []
        run(*display, PYTHON, "-m", "pytest", *arguments[1:])
    else:
        run(PYTHON, "-m", "segssm", "gui", "--sample", "dermoscopy")


if __name__ == "__main__":
    main(sys.argv[1:])
