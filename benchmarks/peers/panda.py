"""A crowd in Panda3D, with no window and a clock that is stepped by hand."""

import io
import math
import time
from contextlib import redirect_stdout
from functools import cache
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from harness.figures import Skipped
from harness.shared import STANDARD, shared_file, standard_model
from harness.worlds import BLEND, DT, phases

try:
    import gltf
    from panda3d import core
except ImportError:
    gltf = core = None


@cache
def _loaded_model() -> Any:
    path = core.Filename.from_os_specific(str(shared_file(STANDARD)))
    # panda3d-gltf 1.3 snaps to the next key when it bakes, so a key time that rounds down puts a frame one key ahead.
    between = patch("gltf._converter.get_lerp_factor", lambda now, last, coming: (now - last) / (coming - last))
    with between, redirect_stdout(io.StringIO()):  # it prints that the mesh has no material
        return core.NodePath(gltf.load_model(path, gltf.GltfSettings(skip_axis_conversion=True)))


class _Member(NamedTuple):
    character: Any
    controls: Any  # they unbind when dropped
    joints: list[Any]
    vertices: Any


class PandaCrowd:
    """It blends between frames, with the componentwise quaternion blend, which is its fastest."""

    def __init__(self, count: int, skinned: bool) -> None:
        if gltf is None:
            raise Skipped("run `pip install panda3d panda3d-gltf`")
        self.name = f"Panda3D {core.PandaSystem.get_version_string()}"
        self._skinned = skinned
        self._clock = core.ClockObject.get_global_clock()
        self._thread = core.Thread.get_current_thread()
        self._clock.mode = core.ClockObject.M_slave
        model = _loaded_model()
        self._scene = core.NodePath("crowd")
        self._crowd = [self._member(model.copy_to(self._scene), phase) for phase in phases(count)]

    def _member(self, root: Any, phase: float) -> _Member:
        character = root.find("**/+Character").node()
        controls = core.AnimControlCollection()
        core.auto_bind(root.node(), controls, ~0)
        bundle = character.get_bundle(0)
        bundle.anim_blend_flag = bundle.frame_blend_flag = True
        bundle.blend_type = core.PartBundle.BT_componentwise_quat
        ours = standard_model()
        for clip, weight in zip(ours.clips, (1 - BLEND, BLEND), strict=True):
            control = controls.find_anim(clip.name)
            control.pose(phase * clip.duration * control.frame_rate)
            control.loop(False)
            bundle.set_control_effect(control, weight)
        joints = [character.find_joint(ours.nodes[node].name) for node in ours.palette_nodes]
        vertices = root.find("**/+GeomNode").node().get_geom(0).get_vertex_data()
        return _Member(character, controls, joints, vertices)

    def tick(self) -> None:
        self._clock.frame_time += DT
        for member in self._crowd:
            member.character.update()
            if self._skinned:
                member.vertices.animate_vertices(True, self._thread)

    def result(self, character: int) -> np.ndarray:
        """Its positions if it is skinned, else its palette."""
        member = self._crowd[character]
        if self._skinned:
            reader = core.GeomVertexReader(member.vertices.animate_vertices(True, self._thread), "vertex")
            return np.array([tuple(reader.get_data3()) for _ in range(member.vertices.get_num_rows())])
        return np.array([_skinning_matrix(joint) for joint in member.joints])

    def _probes(self) -> np.ndarray:
        if self._skinned:
            moved = (member.vertices.animate_vertices(True, self._thread) for member in self._crowd)
            return np.array([tuple(core.GeomVertexReader(each, "vertex").get_data3()) for each in moved])
        return np.array([np.ravel(_skinning_matrix(member.joints[-1])) for member in self._crowd])

    def seconds(self, calls: int, repeats: int) -> float:
        """Frames are timed one by one, so that each can be checked off the clock. The first batch fills the caches."""
        best = math.inf
        before = self._probes()
        for batch in range(repeats + 1):
            took = 0.0
            for _ in range(calls):
                start = time.thread_time()
                self.tick()
                took += time.thread_time() - start
                before, last = self._probes(), before
                assert (before != last).any(axis=1).all(), "a frame left a pose unchanged"
            best = min(best, took) if batch else best
        return best / calls

    def close(self) -> None:
        self._crowd.clear()
        self._scene.remove_node()


def _skinning_matrix(joint: Any) -> list[tuple[float, ...]]:
    matrix = core.LMatrix4()
    core.JointVertexTransform(joint).get_matrix(matrix)
    return [tuple(row) for row in matrix.rows]
