"""A node's matrix as a position, a rotation and a scale."""

from pyglm import glm

_SHEAR = 1e-5  # the cosine between two axes, beyond what float32 rounding explains
_NEGLIGIBLE = 1e-9


def decompose(matrix: glm.dmat4) -> tuple[glm.vec3, glm.quat, glm.vec3, bool]:
    """Also says whether it has shear, which the three cannot hold. A mirror becomes a negative x scale."""
    columns = [glm.dvec3(matrix[axis]) for axis in range(3)]
    scale = [glm.length(column) for column in columns]
    if glm.determinant(glm.dmat3(matrix)) < 0:
        scale[0] = -scale[0]
    directions = [column / size if size else column for column, size in zip(columns, scale, strict=True)]
    basis = _nearest_basis(directions)
    sheared = any(
        size and glm.distance(direction, axis) > _SHEAR
        for size, direction, axis in zip(scale, directions, basis, strict=True)
    )
    rotation = glm.normalize(glm.quat_cast(glm.dmat3(*basis)))
    return glm.vec3(glm.dvec3(matrix[3])), glm.quat(rotation), glm.vec3(*scale), sheared


def _nearest_basis(directions: list[glm.dvec3]) -> list[glm.dvec3]:
    """Right-handed unit axes along the directions, with any that a zero scale erased made up."""
    found: dict[int, glm.dvec3] = {}
    standard = [(axis, glm.dmat3()[(axis + turn) % 3]) for turn in range(3) for axis in range(3)]
    for axis, direction in [*enumerate(directions), *standard]:
        for other in found.values():
            direction = direction - other * glm.dot(direction, other)
        if axis not in found and glm.length2(direction) > _NEGLIGIBLE:
            found[axis] = glm.normalize(direction)
        if len(found) == 2:
            break
    (last,) = {0, 1, 2} - found.keys()
    found[last] = glm.cross(found[(last + 1) % 3], found[(last + 2) % 3])
    return [found[axis] for axis in range(3)]
