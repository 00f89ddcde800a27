"""The live lab, replays and video. Only this package and the scenes import pygame."""

import os
import sys

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or SDL swallows SIGTERM
if sys.platform == "linux" and not os.environ.keys() & {"XDG_RUNTIME_DIR", "WAYLAND_DISPLAY"}:
    # There can be no Wayland, and SDL's search for it would print an error.
    os.environ.setdefault("SDL_VIDEODRIVER", "x11,kmsdrm,offscreen")
