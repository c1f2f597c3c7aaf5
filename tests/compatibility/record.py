"""The public API and the command line, a line for each promise. After adding to them, record them again:

python tests/compatibility/record.py
"""

import ast
import inspect
import re
from importlib import import_module
from pathlib import Path

import typer.main

from gambol.tools import cli

RECORD = Path(__file__).with_name("public_api.txt")
HOSTS = ("panda3d", "ursina", "pyglet", "raylib", "pygfx")
MODULES = ("gambol", "gambol.testing", "gambol.tools.gl", *(f"gambol.tools.hosts.{name}" for name in HOSTS))
# Their constructors are not promised: Gambol makes these, and Properties has dict's.
HANDED_OUT = {
    *("AnimatorLayer", "Clip", "Connection", "Controller", "CurveKeyframe", "EntityChanges", "Instances", "Material"),
    *("Mesh", "Model", "Node", "NodeHandle", "Primitive", "RetargetedClip", "Runtime", "Skeleton", "Snapshot"),
    *("SpringMotion", "Timeline", "Trace", "Properties", "OneShot"),
}
_PROTOCOLS = {"__bool__", "__call__", "__contains__", "__enter__", "__getitem__", "__iter__", "__len__", "__setitem__"}


class _Computed:
    def __repr__(self):
        return "..."


def _is_literal(value):
    try:
        return ast.literal_eval(repr(value)) == value
    except (ValueError, SyntaxError):
        return False


def _signature(function, *, bound=False):
    parameters = [
        each.replace(
            annotation=each.empty,
            default=each.default if each.default is each.empty or _is_literal(each.default) else _Computed(),
        )
        for each in list(inspect.signature(function).parameters.values())[bound:]
    ]
    return str(inspect.Signature(parameters))


def _members(path, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("gambol")]
    names = {name for base in ours for name in (*vars(base), *inspect.get_annotations(base))}
    for base in ours:
        if "__init__" in vars(base) and inspect.unwrap(base.__init__).__code__.co_filename.endswith(".py"):
            targets = ast.walk(ast.parse(inspect.getsource(base.__init__).strip()))
            stored = [each for each in targets if isinstance(each, ast.Attribute) and isinstance(each.ctx, ast.Store)]
            names |= {each.attr for each in stored if getattr(each.value, "id", None) == "self"}
    for name in names:
        member = inspect.getattr_static(kind, name, None)
        if name.startswith("_") and name not in _PROTOCOLS:
            continue
        if inspect.isfunction(member) or isinstance(member, classmethod | staticmethod):
            yield f"{path}.{name}{_signature(getattr(kind, name), bound=inspect.isfunction(member))}"
        else:
            yield f"{path}.{name}"
            if isinstance(member, property) and member.fset:
                yield f"{path}.{name} can be set"


def names(module_name):
    module = import_module(module_name)
    for name in module.__all__:
        path, value = f"{module_name}.{name}", getattr(module, name)
        if inspect.isclass(value):
            is_error = issubclass(value, Exception)
            yield path if is_error or name in HANDED_OUT else path + _signature(value)
            yield from _members(path, value)
            yield from (f"{path} is a {base.__name__}" for base in value.__mro__[1:-2] if is_error)
            if issubclass(value, tuple) and hasattr(value, "_fields"):
                yield f"{path} unpacks to {', '.join(value._fields)}"
        elif name == "gambol_world":  # a fixture
            yield path
        elif callable(value):
            yield path + _signature(value)
        else:
            yield from (path, *_members(path, type(value)))


def flags():
    top = typer.main.get_command(cli._application())
    for title, command in {
        "$ gambol": top,
        **{f"$ gambol {name}": each for name, each in top.commands.items()},
    }.items():
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        yield f"{title} needs {' '.join(each.name for each in command.params if each.required) or 'nothing'}"
        yield from (f"{title} argument {number}: {each.name}" for number, each in enumerate(arguments, 1))
        for option in (each for each in command.params if each not in arguments):
            yield from (
                f"{title} {flag}{' VALUE' * (not option.is_flag)}" for flag in option.opts + option.secondary_opts
            )


def _parameters(signature):
    found = ast.parse(f"def f{signature}: ...").body[0].args
    in_order = [each.arg for each in found.posonlyargs + found.args]
    defaults = dict(zip(in_order[::-1], found.defaults[::-1], strict=False))
    defaults |= {each.arg: default for each, default in zip(found.kwonlyargs, found.kw_defaults, strict=True)}
    by_name = {each.arg for each in found.args + found.kwonlyargs}
    written = {name: defaults.get(name) and ast.unparse(defaults[name]) for name in {*in_order, *by_name}}
    return in_order, by_name, written, found.vararg, found.kwarg


def accepts_every_call(new, old):
    """Whether whatever called the old signature means the same to the new one."""
    order, by_name, defaults, rest, options = _parameters(new)
    old_order, old_by_name, old_defaults, old_rest, old_options = _parameters(old)
    return (
        order[: len(old_order)] == old_order
        and old_by_name <= by_name
        and all(old_defaults.get(name, default) in (default, None) for name, default in defaults.items())
        and all(default or name in old_defaults for name, default in defaults.items())
        and (not old_rest or (rest is not None and order == old_order))
        and (not old_options or options is not None)
    )


def broken(recorded, present):
    """The recorded promises that the present lines don't keep."""
    signatures = dict(match.groups() for line in present if (match := re.fullmatch(r"([\w.]+)(\(.*\))", line)))

    def is_kept(line):
        name, bracket, rest = line.partition("(")
        return line in present or (
            name in signatures and (not bracket or accepts_every_call(signatures[name], "(" + rest))
        )

    return [line for line in recorded if not is_kept(line)]


def recorded():
    return RECORD.read_text(encoding="utf-8").splitlines()


def present():
    return sorted({*flags(), *(line for module in MODULES for line in names(module))})


if __name__ == "__main__":
    lines = present()
    for promise in broken(recorded(), lines):
        print(f"This breaks a promise: {promise}")
    RECORD.write_text("\n".join(lines) + "\n", encoding="utf-8")
