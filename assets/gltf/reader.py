"""Put a model together from the parts of a glTF document."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...engine.data.avatar import EXPRESSION_POINTER
from ...engine.data.model import Model
from .accessors import Accessors
from .clips import read_clips
from .container import Container, open_container
from .document import Document
from .hierarchy import read_hierarchy
from .materials import note_unshown_transforms, read_materials
from .meshes import read_meshes
from .skins import Palette, read_skeletons
from .storage import Storage
from .vrm import read_avatar
from .vrm.animation import as_vrm_animations


def read_model(source: Any, *, root: Path, name: str | None = None, reads: list[Path] | None = None) -> Model:
    """Read and check a whole model: a path, the bytes of a .glb or .gltf file, or a `pygltflib.GLTF2`.

    Its URIs may reach its own folder and `root`. Errors call it `name`. Each other file it needs is added to `reads`.
    """
    return build_model(open_gltf(source, root=root, name=name, reads=reads))


def open_gltf(source: Any, *, root: Path, name: str | None = None, reads: list[Path] | None = None) -> Accessors:
    """The parsed file and its arrays, for a tool that needs more of them than a model keeps."""
    document = Document(open_container(source, name))
    return Accessors(Storage(document, Path(root), [] if reads is None else reads))


def build_model(accessors: Accessors) -> Model:
    """The model that an opened file holds."""
    document = accessors.document
    with np.errstate(all="ignore"):  # results are checked for what the warnings would say
        hierarchy = read_hierarchy(document)
        skeletons = read_skeletons(accessors)
        materials = read_materials(accessors.storage)
        palette = Palette(skeletons)
        clips, pointers = read_clips(accessors, hierarchy.nodes, skeletons)
        meshes = read_meshes(accessors, hierarchy, materials, palette)
    note_unshown_transforms(document, materials, pointers)
    avatar = read_avatar(document, hierarchy.nodes)
    clips, expressions = as_vrm_animations(document, hierarchy.nodes, clips)
    expressions += [expression.name for expression in avatar.expressions]
    pointers |= {EXPRESSION_POINTER + name: (0.0,) for name in expressions}
    return Model(
        name=document.name,
        nodes=hierarchy.nodes,
        skeletons=skeletons,
        clips=clips,
        meshes=meshes,
        materials=tuple(surface.material for surface in materials),
        palette_nodes=palette.nodes(),
        palette_binds=palette.binds(),
        pointers=pointers,
        repairs=document.repairs(),
        source=document.container.path,
        _decoded_bytes=document.claimed,
        _avatar=avatar,
        _reopen=partial(_reopen, document.container, accessors.storage.reopener()),
    )


def _reopen(container: Container, make_storage: Callable[[Document], Storage]) -> Accessors:
    return Accessors(make_storage(Document(container)))
