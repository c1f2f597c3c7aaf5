"""A crowd in three.js, kept alive in node so that it can take turns with ours."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from harness.figures import Skipped
from harness.shared import STANDARD, shared_file
from harness.worlds import BLEND, DT, phases

_HERE = Path(__file__).resolve().parent


class ThreeCrowd:
    """It skins with `getVertexPosition`, its only way on the CPU, which leaves out the normals."""

    def __init__(self, count: int, skinned: bool) -> None:
        if not shutil.which("node") or not (_HERE / "node_modules/three").exists():
            raise Skipped("install Node.js, and run `npm install --prefix benchmarks/peers`")
        model = str(shared_file(STANDARD))
        pipe = subprocess.PIPE
        self._node = subprocess.Popen(["node", _HERE / "three_characters.mjs"], stdin=pipe, stdout=pipe, text=True)
        self._shape = (-1, 3) if skinned else (-1, 4, 4)
        self.name = f"three.js r{self._ask('start', model, phases(count), BLEND, DT, skinned)}"

    def _ask(self, *command: object) -> Any:
        assert self._node.stdin and self._node.stdout
        print(json.dumps(command), file=self._node.stdin, flush=True)
        answer = self._node.stdout.readline()
        if not answer:
            raise RuntimeError(f"node stopped with code {self._node.wait()}")
        return json.loads(answer)

    def tick(self) -> None:
        self._ask("tick")

    def result(self, character: int) -> np.ndarray:
        """Its positions if it is skinned, else its palette."""
        return np.reshape(self._ask("result", character), self._shape)

    def seconds(self, calls: int, repeats: int) -> float:
        return self._ask("seconds", calls, repeats)

    def close(self) -> None:
        self._node.communicate()
