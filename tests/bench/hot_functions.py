#!/usr/bin/env python3
"""List the functions that reading a diff runs, for src/build.rs to link side by side.

    hot_functions.py target/release/revdeck REPOSITORY... > tests/bench/hot_functions.txt

Each repository needs an uncommitted change. Needs valgrind and nm.
"""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import sys
import tempfile
import termios
from pathlib import Path

KEYS = "\x04" * 8 + "jk]}Gg"
# Longer prefixes tell few more functions apart.
PREFIX = 120
# Chosen by processor features, and valgrind hides some of those.
ALWAYS = ["_ZN7zlib_rs7adler32*", "_ZN7zlib_rs5crc32*", "_ZN6memchr*", "_ZN6blake3*",
          "_ZN10faster_hex*", "_ZN6sha1dc*", "_ZN9crc32fast*"]


def functions_run(binary: str, repository: str) -> set[str]:
    with tempfile.TemporaryDirectory() as home:
        profile = Path(home, "profile")
        terminal, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 160, 0, 0))
        process = subprocess.Popen(
            ["setsid", "--ctty", "valgrind", "-q", "--tool=callgrind", "--demangle=no",
             "--compress-strings=no", f"--callgrind-out-file={profile}", binary],
            cwd=repository, stdin=child, stdout=child, stderr=subprocess.DEVNULL,
            env={"PATH": os.environ["PATH"], "HOME": home, "COLORTERM": "truecolor"})
        select.select([terminal], [], [])
        for key, quiet_seconds in [("", 5), *((key, 0.5) for key in KEYS), ("", 5), ("q", 1)]:
            os.write(terminal, key.encode())
            while select.select([terminal], [], [], quiet_seconds)[0]:
                os.read(terminal, 1 << 16)
        process.wait()
        return set(re.findall(r"^fn=([^'\n]+)", profile.read_text(), re.MULTILINE))


def pattern(symbol: str) -> str:
    """The part of a symbol that stays the same from one build to the next."""
    if symbol.startswith("_R"):
        return re.sub(r"Cs\w+?_", "Cs*_", re.sub(r"\.\d+$", "", symbol))[:PREFIX] + "*"
    if symbol.startswith("_ZN"):
        return re.sub(r"17h[0-9a-f]{16}E.*", "", symbol)[:PREFIX] + "*"
    return symbol


def main() -> None:
    binary, *repositories = map(os.path.abspath, sys.argv[1:])
    own = {line.split()[-1] for line in subprocess.check_output(["nm", binary], text=True).splitlines()}
    run = set().union(*(functions_run(binary, repository) for repository in repositories))
    print(*sorted({pattern(symbol) for symbol in run & own} | set(ALWAYS)), sep="\n")


if __name__ == "__main__":
    main()
