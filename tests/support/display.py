"""Real windows on a virtual X display, and a keyboard and mouse for them."""

import contextlib
import importlib.util
import os
import shutil
import subprocess
import sys
import threading
import time

import numpy as np
from PIL import Image, ImageGrab

import gambol
from support.shared import missing

PATIENCE = 40  # seconds


@contextlib.contextmanager
def virtual_display():
    """Start an Xvfb of our own, and give its name."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        missing("these tests need Xvfb and xdotool")
    gambol.warmup()  # so that no program spends its time compiling
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


def require_modules(*names):
    for name in names:
        if importlib.util.find_spec(name) is None:
            missing(f"{name} is not installed")


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB")).astype(int)


def sample_parts(picture):
    """Masks of the sample character's teal jumper and red boots."""
    red, green, blue = np.moveaxis(picture, -1, 0)
    return (green > red + 60) & (abs(green - blue) < 25), (red > green + 70) & (red > blue + 90) & (green < 110)


class Program:
    """A Python program with a window. Positions are in the window's pixels."""

    def __init__(self, display, *arguments):
        self._display = display
        self._environment = os.environ | {"DISPLAY": display, "SDL_VIDEODRIVER": "x11"}
        command = [sys.executable, "-u", *map(str, arguments)]
        self._process = subprocess.Popen(
            command, env=self._environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        self.lines = []
        self._window = None
        self._reader = threading.Thread(target=lambda: [self.lines.append(line) for line in self._process.stdout])
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()
        self._reader.join()
        self._process.stdout.close()

    def wait_for(self, condition, what):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert self._process.poll() is None and time.monotonic() < deadline, f"never {what}:\n{self.output}"
            time.sleep(0.05)
        return result

    def wait_for_window(self):
        """Return once the window has drawn a frame, with the keyboard's focus in it."""

        def drawn():
            self._window = self.xdotool("search", "--onlyvisible", "--pid", self._process.pid).strip()
            return self._window and self.grab().mean() > 100

        self.wait_for(drawn, "drew in a window")
        self.xdotool("windowfocus", self._window)

    def wait_for_line(self, text):
        """Wait for output that holds `text`, and drop all up to it."""
        places = self.wait_for(lambda: [n for n, line in enumerate(self.lines) if text in line], f"printed {text!r}")
        del self.lines[: places[0] + 1]

    def wait_for_picture(self, condition, what):
        return self.wait_for(lambda: [picture for picture in [self.grab()] if condition(picture)], what)[0]

    @property
    def output(self):
        return "".join(self.lines)

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(command, env=self._environment, capture_output=True, text=True, timeout=20).stdout

    def point(self, x, y):
        self.xdotool("mousemove", "--window", self._window, x, y)

    def click(self, x, y, button=1):
        self.point(x, y)
        self.xdotool("click", button)

    def drag(self, start, end, button=1):
        self.point(*start)
        self.xdotool("mousedown", button)
        self.point(*end)
        self.xdotool("mouseup", button)

    def resize(self, width, height):
        self.xdotool("windowsize", self._window, width, height)

    def grab(self):
        """What the display shows of the window, or all of the display until a window has been waited for."""
        if self._window is None:
            return np.asarray(ImageGrab.grab(xdisplay=self._display)).astype(int)
        lines = self.xdotool("getwindowgeometry", "--shell", self._window).split()
        shape = {name: int(value) for name, value in (line.split("=") for line in lines)}
        left, top, width, height = (shape.get(name, 1) for name in ("X", "Y", "WIDTH", "HEIGHT"))
        return np.asarray(ImageGrab.grab((left, top, left + width, top + height), xdisplay=self._display)).astype(int)

    def finish(self):
        """Wait for the program to end well, and give what it printed."""
        status = self._process.wait(PATIENCE)
        self._reader.join()
        assert status == 0, self.output
        return self.output
