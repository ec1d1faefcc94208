"""Write docs/reference.md from the docstrings of the public names.

python packaging/reference.py
"""

import ast
import inspect
import textwrap
from importlib import import_module
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
# None stands for all that the module exports.
PUBLIC = {
    "livevc": None,
    "livevc.training.solo": ["train_from_speech", "NewVoice"],
    "livevc.voice.voice": ["About"],
    "livevc.training.speech": ["read_speech"],
    "livevc.training.analysis": ["analyse", "Analysis"],
    "livevc.adaptation": None,
    "livevc.mapping": None,
    "livevc.mapping.dtw": ["align", "distortion"],
}
# These have docstrings, but are for livevc's own use.
INNER = {"analyse", "finish", "listen_to", "save_without", "for_next_voice", "files_only"}


def _definition(thing: object) -> ast.stmt:
    return ast.parse(textwrap.dedent(inspect.getsource(inspect.unwrap(thing)))).body[0]


def _signature(name: str, function: object, with_result: bool = True) -> str:
    node = _definition(function)
    arguments = ast.unparse(node.args).removeprefix("self").removeprefix("cls").removeprefix(", ")
    result = f" -> {ast.unparse(node.returns)}" if with_result and node.returns else ""
    return f"{name}({arguments}){result}"


def _words(thing: object) -> str:
    return ast.get_docstring(_definition(thing)) or ""


def _own_classes(kind: type) -> list[type]:
    return [each for each in kind.__mro__ if each.__module__.startswith("livevc")]


def _constructor(name: str, kind: type) -> str:
    for each in _own_classes(kind):
        body = _definition(each).body
        if any(getattr(node, "name", "") == "__init__" for node in body):
            return _signature(name, each.__init__, with_result=False)
    fields = [
        ast.unparse(node)
        for each in reversed(_own_classes(kind))
        for node in _definition(each).body
        if isinstance(node, ast.AnnAssign) and node.target.id in getattr(kind, "__match_args__", ())
    ]
    return f"{name}({', '.join(fields)})"


def _members(kind: type) -> list[str]:
    rows = {}
    for each in reversed(_own_classes(kind)):
        for name, member in vars(each).items():
            if name.startswith("_") or name in INNER:
                continue
            getter = getattr(member, "fget", None) or getattr(member, "func", None)
            function = getter or getattr(member, "__func__", member)
            if inspect.isfunction(function) and (words := " ".join(_words(function).split())):
                rows[name] = f"- `{name if getter else _signature(name, function)}`: {words}"
    return list(rows.values())


def page() -> str:
    parts = ["# Python reference", "`python packaging/reference.py` writes this page."]
    for module_name, names in PUBLIC.items():
        module = import_module(module_name)
        parts.append(f"## `{module_name}`")
        for name in names or module.__all__:
            thing = getattr(module, name)
            if not callable(thing):
                continue
            is_class = inspect.isclass(thing)
            heading = _constructor(name, thing) if is_class else _signature(name, thing)
            if not _words(thing):
                raise SystemExit(f"{module_name}.{name} has no docstring.")
            parts += [f"### `{name}`", f"`{heading}`", _words(thing)]
            if is_class and (members := _members(thing)):
                parts.append("\n".join(members))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
