"""What each definition in the package's source refers to, read from the text, so that nothing has to be imported."""

import ast
from collections import defaultdict
from collections.abc import Iterator

Index = dict[str, list[str]]
"""For each name that a module binds, and each function inside a function, the dotted names that it uses.

A text that may name a package or files is listed too, after a quotation mark, with ``*`` for what an f-string fills in.
"""
ALWAYS = ""
"""The name of a module's other statements, which run whenever it is imported."""
QUOTE = '"'

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_Import = ast.Import | ast.ImportFrom
_FINDERS = ("__file__", "importlib.resources", "importlib.import_module", "jinja2.PackageLoader")
"""What finds files or modules by their names."""


def index_of(module: str, source: bytes) -> Index:
    statements = list(_statements(ast.parse(source).body))
    meanings = {name: f"{module}.{name}" for statement in statements for name in _bound(statement)}
    imported = {name: target for it in statements if isinstance(it, _Import) for name, target in _imported(it)}
    meanings |= imported | {"__file__": "__file__"}
    index = defaultdict(set, {name: {target} for name, target in imported.items()})
    for statement in statements:
        if not isinstance(statement, _Import):
            used = _used(statement, meanings)
            for name in _bound(statement) or [ALWAYS]:
                index[name] |= used
        if isinstance(statement, _Function):
            for name, inner in _inner_functions(statement, statement.name):
                index[name] |= _used(inner, meanings)
        # A decorator of the module's own may keep what it decorates, and so leads to it.
        for decorator in getattr(statement, "decorator_list", ()):
            owner = ast.unparse(decorator).partition("(")[0].partition(".")[0]
            if owner in meanings and owner not in imported:
                index[owner] |= {meanings[name] for name in _bound(statement)}
    return {name: sorted(used) for name, used in index.items()}


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        if isinstance(statement, ast.If) and ast.unparse(statement.test) == "TYPE_CHECKING":
            yield from _statements(statement.body + statement.orelse)
        else:
            yield statement


def _bound(statement: ast.stmt) -> list[str]:
    if isinstance(statement, _Function | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return [node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)]
    return []


def _imported(statement: _Import) -> list[tuple[str, str]]:
    """Each name that it binds, and what that stands for."""
    start = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
    return [(alias.asname or alias.name, start + alias.name) for alias in statement.names]


def _inner_functions(outer: ast.AST, name: str) -> Iterator[tuple[str, _Function]]:
    for node in ast.iter_child_nodes(outer):
        if isinstance(node, _Function):
            yield (inner := f"{name}.<locals>.{node.name}"), node
            yield from _inner_functions(node, inner)
        elif isinstance(node, ast.stmt):
            yield from _inner_functions(node, name)


def _used(definition: ast.AST, meanings: dict[str, str]) -> set[str]:
    used, texts, waiting = set[str](), set[str](), [definition]
    while waiting:
        node, attributes = waiting.pop(), list[str]()
        while isinstance(node, ast.Attribute):
            attributes.insert(0, node.attr)
            node = node.value
        if isinstance(node, ast.Name):
            parts = [node.id, *attributes]
            starts = (end for end in range(1, len(parts) + 1) if ".".join(parts[:end]) in meanings)
            used.update(".".join([meanings[".".join(parts[:end])], *parts[end:]]) for end in starts)
        elif isinstance(node, _Import):
            used.update(target for _, target in _imported(node))
        elif isinstance(node, ast.Constant):
            texts.add(str(node.value))
        else:
            if isinstance(node, ast.JoinedStr):
                texts.add("".join(str(it.value) if isinstance(it, ast.Constant) else "*" for it in node.values))
            waiting.extend(ast.iter_child_nodes(node))
    if any(name.startswith(_FINDERS) for name in used):
        used.update(QUOTE + text for text in texts if " " not in text)
    return used
