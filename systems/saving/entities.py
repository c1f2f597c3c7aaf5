"""One entity in a save: its place, what it hangs from, its animator and its constraints."""

import base64
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import esper
import msgspec
import numpy as np

from ...components.animator import Animator
from ...components.attachment import Attachment
from ...components.ik import IK
from ...components.one_shot import OneShotRegistry
from ...components.outfit import Wearer, as_wearer
from ...components.skinned_mesh_renderer import SkinnedMeshRenderer
from ...components.transform import NO_SOCKET, Transform
from ...components.tween import Tween
from ...engine.arrays import Ints
from ...engine.data.model import Model
from ...engine.errors import AssetError, GambolError
from ...engine.native.state import load_row, restore_row, save_row
from ...engine.pose.layout import MATRIX, ModelPose
from ...engine.pose.skeleton import skeleton_of
from ...engine.transform import TransformData, TransformState, move_to, world_array
from .references import Entity, Loader, Saved, Saver
from .rows import require


class _SavedAttachment(Saved):
    entity: Entity | None
    node: str | int
    inherit_scale: bool = True


class _SavedOutfit(Saved):
    wearer: Entity | None
    pose: str = ""  # the last that it had, if its wearer has died


class _SavedConstraint(Saved):
    settings: Any
    targets: dict[str, tuple[Any, Entity | None]]  # each one's row, and the entity that it follows


class SavedEntity(Saved):
    entity: Entity
    transform: Any = None
    parent: Entity | None = None
    attachment: _SavedAttachment | None = None
    animator: Any = None
    pose: str = ""  # as last posed, which may be some ticks ago: props hang from it
    outfit: _SavedOutfit | None = None
    constraints: dict[str, _SavedConstraint] = {}  # noqa: RUF012 (msgspec copies it)
    tween_completed: bool = False


def save_entity(entity: int, saver: Saver) -> SavedEntity:
    world = saver.world
    saved = SavedEntity(entity=entity)
    if transform := world.member(entity, Transform):
        saved.parent = saver.entity_of(transform._parent)
        saved.transform = save_row(_lasting_row(transform, saver), {})
    if attachment := world.member(entity, Attachment):
        anchor = attachment.entity if esper.entity_exists(attachment.entity or 0) else None
        node = attachment.node if isinstance(attachment.node, str) else int(attachment.node)
        saved.attachment = _SavedAttachment(entity=anchor, node=node, inherit_scale=attachment.inherit_scale)
    if animator := world.member(entity, Animator):
        saved.animator = animator.save()
        if any(shot._on_end for shot in world.service(OneShotRegistry).playing(animator).values()):
            saver.unsaved.append(f"the on_end of a one-shot on entity {entity}")
        saved.pose = _save_pose(animator.model, animator._instance.model_pose)
    if (renderer := world.member(entity, SkinnedMeshRenderer)) and (wearer := renderer._wearer):
        lives = esper.entity_exists(wearer.entity or 0)
        pose = "" if lives else _save_pose(wearer.model, wearer.pose)
        saved.outfit = _SavedOutfit(wearer=wearer.entity if lives else None, pose=pose)
    saved.constraints = {name: _save_constraint(each, saver) for name, each in _constraints(world.member(entity, IK))}
    tween = world.member(entity, Tween)
    saved.tween_completed = bool(tween and tween._has_completed)
    return saved


def _lasting_row(transform: Transform, saver: Saver) -> TransformData:
    """If the next tick deletes what it follows, its values as they will be then."""
    leader = transform._anchor or transform._parent
    if leader is None or saver.entity_of(leader):
        return transform._row
    row = TransformData()
    restore_row(row, bytes(TransformState.from_buffer_copy(transform._row)))
    row.parent = transform._parent._row if transform._parent and saver.entity_of(transform._parent) else None
    move_to(row, world_array(transform._row))
    return row


def _constraints(ik: IK | None) -> Iterator[tuple[str, Any]]:
    """By their kind, and their place among those of that kind."""
    kinds = [each._kind.name for each in ik.constraints] if ik else []
    for place, kind in enumerate(kinds):
        yield f"{kind} {kinds[: place + 1].count(kind)}", ik and ik.constraints[place]


def _save_constraint(constraint: Any, saver: Saver) -> _SavedConstraint:
    targets: dict[str, Any] = {}
    for name, followed in constraint._followed.items():
        row = save_row(constraint._targets[name], {})
        entity = saver.entity_of(followed)
        if followed and not entity:
            row["point"] = np.nan_to_num(followed.world_position).tolist()
        targets[name] = [row, entity]
    return _SavedConstraint(settings=save_row(constraint._settings, {}), targets=targets)


def _pose_order(model: Model) -> Ints:
    """Where a model pose has each node's matrix without its last row, in file order, and then its other numbers."""
    skeleton = skeleton_of(model)
    columns = np.arange(MATRIX).reshape(4, 4)[:, :3].ravel()
    matrices = np.array(skeleton.joints[: len(model.nodes)], np.int64)[:, None] * MATRIX + columns
    count = sum(len(node.morph_names) for node in model.nodes) + sum(map(len, model.pointers.values()))
    return np.concatenate([matrices.ravel(), skeleton.joint_count * MATRIX + np.arange(count)]).astype(np.int32)


def _save_pose(model: Model, pose: ModelPose) -> str:
    return base64.b64encode(pose.array[model._prepared(_pose_order)].astype("<f4").tobytes()).decode()


def _load_pose(model: Model, pose: ModelPose, saved: str) -> bool:
    """A model that has gained or lost a node since keeps the pose that it has."""
    order = model._prepared(_pose_order)
    try:
        data = base64.b64decode(saved, validate=True)
    except ValueError as error:
        raise AssetError("its pose is damaged") from error
    if len(data) == 4 * len(order):
        pose.array[order] = np.nan_to_num(np.frombuffer(data, "<f4"))
    return len(data) == 4 * len(order)


@contextmanager
def _naming(saved: SavedEntity) -> Iterator[None]:
    try:
        yield
    except (GambolError, msgspec.ValidationError) as error:
        raise AssetError(f"entity {saved.entity}: {error}") from error


def load_entities(saved: Sequence[SavedEntity], loader: Loader) -> None:
    """All but `load_values`. Every link is undone first, since an old one could make a cycle with a saved one."""
    for step in (_unlink, _load_animator, _link):
        for each in saved:
            with _naming(each):
                step(each, loader)
        loader.world.sync()


def _unlink(saved: SavedEntity, loader: Loader) -> None:
    entity = loader.entity(saved.entity)
    if attachment := loader.world.member(entity, Attachment):
        attachment.entity = None
        if saved.attachment is None:
            esper.remove_component(entity, Attachment)
    if (renderer := loader.world.member(entity, SkinnedMeshRenderer)) and renderer._wearer:
        renderer._load_wearer(loader.world, renderer._wearer.last_pose())
    if saved.transform is not None:
        loader.component(saved.entity, Transform)._follow(None, None, NO_SOCKET)


def _load_animator(saved: SavedEntity, loader: Loader) -> None:
    if saved.animator is not None:
        loader.component(saved.entity, Animator).load(saved.animator, loader.clips)
    # The game chooses the constraints: one that is new keeps its settings, and one that is missing is skipped.
    for name, constraint in _constraints(loader.world.member(loader.entity(saved.entity), IK)):
        if name in saved.constraints:
            load_row(constraint._settings, saved.constraints[name].settings, {})
            for target, (row, followed) in saved.constraints[name].targets.items():
                require(target in constraint._targets, "a constraint's target")
                load_row(constraint._targets[target], row, {})
                constraint._follow(target, followed and loader.component(followed, Transform))


def _link(saved: SavedEntity, loader: Loader) -> None:
    world = loader.world
    entity = loader.entity(saved.entity)
    if saved.parent is not None:
        loader.component(saved.entity, Transform).parent = loader.entity(saved.parent)
    if saved.attachment:
        attachment = world.member(entity, Attachment) or Attachment(None, 0)  # pyright: ignore[reportArgumentType]
        esper.add_component(entity, attachment)
        world.sync_entity(entity)
        attachment.inherit_scale = saved.attachment.inherit_scale
        attachment._attach_to(saved.attachment.entity and loader.entity(saved.attachment.entity), saved.attachment.node)
    if saved.outfit:
        renderer = loader.component(saved.entity, SkinnedMeshRenderer)
        renderer._load_wearer(world, _wearer(saved.outfit, renderer, loader))
    elif (renderer := world.member(entity, SkinnedMeshRenderer)) and renderer._wearer:
        renderer._load_wearer(world, None)


def _wearer(saved: _SavedOutfit, renderer: SkinnedMeshRenderer, loader: Loader) -> Wearer:
    if saved.wearer is not None:
        return as_wearer(loader.entity(saved.wearer), renderer.model, None)
    # The save does not name a dead wearer's model, so its pose is for that of the present wearer, or the outfit's own.
    wearers = [renderer._wearer, Wearer.of(0, Animator(renderer.model))]
    dead = [each.last_pose() for each in wearers if each]
    return next((each for each in dead if _load_pose(each.model, each.pose, saved.pose)), dead[-1])


def load_values(saved: Sequence[SavedEntity], loader: Loader) -> None:
    """The last step, as linking and starting animations both write to Transforms."""
    for each in saved:
        with _naming(each):
            if each.transform is not None:
                load_row(loader.component(each.entity, Transform)._row, each.transform, {})
            if each.animator is not None:
                animator = loader.component(each.entity, Animator)
                _load_pose(animator.model, animator._instance.model_pose, each.pose)
            if each.tween_completed and (tween := loader.world.member(loader.entity(each.entity), Tween)):
                tween._before_change()
                tween._finish()
