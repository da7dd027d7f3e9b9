"""A project's ``defs.py``: running it, and telling when its code has changed."""

import ast
import hashlib
import sys
import traceback
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from types import ModuleType

from ov_assets.errors import InputError, suggestion

DEFS_FILE = "defs.py"
_SCRIPTS = (".r", ".rmd", ".qmd", ".py", ".sh", ".sql", ".jl")
_WIRING = ("Definitions", "ScheduleDefinition", "define_asset_job", "asset", "multi_asset", "asset_check", "AssetDep")


def load_defs(root: Path) -> ModuleType:
    """The module, which is run again only once it or a module of the project that it imports has changed."""
    loaded = _run(root, sources_digest(root))
    if isinstance(loaded, str):
        raise InputError(loaded)
    return loaded


def own_objects(root: Path, names: Collection[str]) -> dict[str, object]:
    """The values of these names in the module. Workers get their code with them, since they cannot import it."""
    import cloudpickle

    if not (root / DEFS_FILE).exists():
        raise InputError(f"There is no {DEFS_FILE} beside ov.toml, to take {', '.join(names)} from.")
    module = sys.modules["defs"] = load_defs(root)
    for name in (it for it in names if it not in vars(module)):
        public = [it for it in vars(module) if not it.startswith("_")]
        raise InputError(f'{DEFS_FILE} has no "{name}". {suggestion(name, public)}')
    cloudpickle.register_pickle_by_value(module)
    return {name: vars(module)[name] for name in names}


@lru_cache(maxsize=8)
def _run(root: Path, _version: str) -> ModuleType | str:
    path, module = root / DEFS_FILE, ModuleType("defs")
    module.__file__, helpers = str(path), set(map(str, own_modules(root)))
    # Last, so that the project's folders hide no library.
    sys.path[:] = [*(entry for entry in sys.path if entry != str(root)), str(root)]
    sys.modules["defs"] = module
    try:
        exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    except (Exception, SystemExit) as error:
        return located(root, "".join(traceback.format_exception(error)), _last_line(error))
    finally:
        # Their next load then sees an edit, and their classes are sent to workers by value.
        for name, loaded in list(sys.modules.items()):
            if isinstance(loaded, ModuleType) and vars(loaded).get("__file__") in helpers:
                del sys.modules[name]
    return module


def _last_line(error: BaseException) -> str:
    return f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"


def located(root: Path, stack: str, message: str) -> str:
    """An error's message after the last line of the project's own code in its traceback."""
    lines = [
        f"{path.relative_to(root)}, {line.partition(quoted)[2].split(', ')[1]}"
        for line in stack.splitlines()
        for path in own_modules(root)
        if (quoted := f'File "{path}"') in line
    ]
    return f"{lines[-1] if lines else DEFS_FILE}: {message.strip()}"


def own_modules(root: Path) -> list[Path]:
    """``defs.py``, if there is one, and the modules and packages beside it that it imports, directly or not."""
    found = [path] if (path := root / DEFS_FILE).exists() else []
    for each in found:
        for node in ast.walk(_parsed(each)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else [node.module or ""]
                for name in filter(None, (it.partition(".")[0] for it in names)):
                    modules = [*root.glob(f"{name}.py"), *sorted((root / name).rglob("*.py"))]
                    found += [module for module in modules if module not in found]
    return found


def sources_digest(root: Path) -> str:
    return _digest([(path.name, ast.dump(_parsed(path))) for path in own_modules(root)])


def own_version(root: Path, without: Collection[str] = ()) -> tuple[str, list[Path]]:
    """A digest of the project's code but for some functions of ``defs.py``, and the scripts whose paths it holds.

    Comments and layout do not count. A function stays in if the rest of the code uses its name.
    """
    defs, *helpers = map(_parsed, own_modules(root))
    needed = [it for it in defs.body if getattr(it, "name", None) not in without]
    for statement in needed:
        used = _used_names(statement)
        needed += [it for it in defs.body if getattr(it, "name", None) in used and it not in needed]
    needed.sort(key=defs.body.index)
    texts = {it.value for tree in (*needed, *helpers) for it in ast.walk(tree) if isinstance(it, ast.Constant)}
    names = sorted(text for text in texts if isinstance(text, str) and text.lower().endswith(_SCRIPTS))
    scripts = []
    for name in names:
        with suppress(OSError, ValueError):  # Not every such text is a path.
            scripts += [root / name] * (root / name).is_file()
    return _digest(list(map(ast.dump, (*needed, *helpers)))), scripts


def _used_names(node: ast.AST) -> set[str]:
    """The module's names that it reads. A parameter hides one, and wiring such as ``deps=[base]`` runs no code."""
    if isinstance(node, ast.Name):
        return {node.id}
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Call):
        called = ast.unparse(node.func).rpartition(".")[2]
        children = [it for it in children if not (called in _WIRING and _only_names(it))]
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        parameters = {it.arg for it in ast.walk(node.args) if isinstance(it, ast.arg)}
        return {name for it in children for name in _used_names(it) if it not in node.body or name not in parameters}
    return {name for it in children for name in _used_names(it)}


def _only_names(node: ast.AST) -> bool:
    return all(isinstance(it, ast.Name | ast.List | ast.Tuple | ast.keyword | ast.Load) for it in ast.walk(node))


def _parsed(path: Path) -> ast.Module:
    """A file that is no Python stands for itself, so that mending it is a change."""
    try:
        return ast.parse(path.read_bytes())
    except (SyntaxError, ValueError, OSError) as error:
        return ast.Module([ast.Expr(ast.Constant(repr(error)))], [])


def _digest(parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]
