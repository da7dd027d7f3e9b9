"""The `ov` command. Each command imports what it needs when it runs, so that the light ones start quickly."""

import sys

if sys.platform == "win32":  # Before any import of POSIX's file locks can fail.
    sys.exit("ov-assets runs on Linux and macOS. On Windows, install it inside WSL: `wsl --install` sets that up.")
