"""Small ASCII FBX files, in centimetres."""

import importlib.util
import itertools

import numpy as np

from .shared import missing

_TICKS = 46_186_158_000  # in a second


def need_ufbx():
    if not importlib.util.find_spec("ufbx"):
        missing('the "fbx" extra is not installed')


def _array(name, values):
    values = np.ravel(values).tolist()
    return f"{name}: *{len(values)} {{\n a: {','.join(map(str, values))}\n}}\n"


def _properties(values):
    lines = (f'P: "{name}", "", "", "A",{",".join(map(str, value))}\n' for name, value in values.items())
    return f"Properties70: {{\n{''.join(lines)}}}\n"


class FbxBuilder:
    def __init__(self):
        self._ids = itertools.count(1000)
        self._objects = []
        self._links = []

    def _add(self, kind, name, subkind, body="", parent=None, slot=None):
        number = next(self._ids)
        self._objects.append(f'{kind}: {number}, "{kind}::{name}", "{subkind}" {{\n{body}}}\n')
        if parent is not None:
            self._link(number, parent, slot)
        return number

    def _link(self, child, parent, slot=None):
        self._links.append(f'C: "OP",{child},{parent}, "{slot}"\n' if slot else f'C: "OO",{child},{parent}\n')

    def bone(self, name, position, parent=0):
        return self._add("Model", name, "LimbNode", _properties({"Lcl Translation": position}), parent)

    def polygon(self, name, points, *, texture=None, bone=None, bound=()):
        """One face, whose UVs are its x and y in metres. `bone`, which lies at the origin, moves the `bound` points."""
        node = self._add("Model", name, "Mesh", parent=0)
        body = _array("Vertices", points) + _array("PolygonVertexIndex", [*range(len(points) - 1), -len(points)])
        body += 'LayerElementUV: 0 {\nName: "map"\nMappingInformationType: "ByPolygonVertex"\n'
        body += f'ReferenceInformationType: "Direct"\n{_array("UV", np.array(points)[:, :2] / 100)}}}\n'
        mesh = self._add("Geometry", name, "Mesh", body, node)
        if texture:
            material = self._add("Material", "Paint", "", 'ShadingModel: "phong"\n', node)
            self._add("Texture", "Paint", "", f'RelativeFilename: "{texture}"\n', material, "DiffuseColor")
        if bone:
            body = _array("Indexes", bound) + _array("Weights", np.ones(len(bound)))
            body += _array("Transform", np.eye(4)) + _array("TransformLink", np.eye(4))
            self._link(bone, self._add("Deformer", "", "Cluster", body, self._add("Deformer", "", "Skin", "", mesh)))

    def take(self, name, *curves, start=0, end=1):
        """A curve is a node, a property, an axis, and a dict from seconds to values."""
        span = {"LocalStart": [int(start * _TICKS)], "LocalStop": [int(end * _TICKS)]}
        layer = self._add("AnimationLayer", "Layer0", "", "", self._add("AnimationStack", name, "", _properties(span)))
        for node, slot, axis, keys in curves:
            holder = self._add("AnimationCurveNode", "", "", _properties({f"d|{each}": [0] for each in "XYZ"}), layer)
            self._link(holder, node, slot)
            body = _array("KeyTime", [int(time * _TICKS) for time in keys]) + _array("KeyValueFloat", [*keys.values()])
            body += _array("KeyAttrFlags", [4]) + _array("KeyAttrDataFloat", [0] * 4)  # linear
            self._add("AnimationCurve", "", "", body + _array("KeyAttrRefCount", [len(keys)]), holder, f"d|{axis}")

    def save(self, path):
        need_ufbx()
        axes = {"UpAxis": 1, "FrontAxis": 2, "CoordAxis": 0, "UpAxisSign": 1, "FrontAxisSign": 1, "CoordAxisSign": 1}
        settings = _properties({name: [value] for name, value in (axes | {"UnitScaleFactor": 1}).items()})
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            "; FBX 7.4.0 project file\nFBXHeaderExtension: {\nFBXVersion: 7400\n}\n"
            f"GlobalSettings: {{\n{settings}}}\nObjects: {{\n{''.join(self._objects)}}}\n"
            f"Connections: {{\n{''.join(self._links)}}}\n"
        )
        return path
