"""A function's code version: a digest of the modules, data files and libraries that it can reach, and of no others.

The search follows each name that the function uses, through imports, to its definition, and goes on from there. A
module counts whole once any of its definitions is reached, and a class brings all its methods.
"""

import hashlib
import inspect
import json
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import filter as matching
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from threading import Lock
from typing import Any

import dbt_like_sql
import ov_assets
from ov_assets.orchestration.code_index import ALWAYS, QUOTE, Index, index_of
from ov_assets.orchestration.digests import digest
from ov_assets.project import user_cache

NUMERICAL_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "duckdb")
"""Those that a report's methods section names."""
_CACHED = f"code-{digest(sys.prefix)[:12]}.json"

Reaching = Callable[..., Any] | tuple[Callable[..., Any], ...]
"""One function or class, or several together."""
Definition = tuple[str, str]
"""A module, and a name in its index."""


@dataclass(frozen=True)
class Scope:
    """The paths of modules and data files, and the distributions of libraries with all that they require."""

    files: frozenset[str]
    libraries: frozenset[str]


class Code:
    """The package and the libraries as they are installed.

    Attributes:
        files: The content of the package's files, by their paths from the folder that holds it.
        versions: Each function's code version, by a digest of the definitions that its search starts from.
    """

    def __init__(self, files: dict[str, bytes]) -> None:
        self.files, self.versions = files, dict[str, str]()
        self._modules = {
            path.removesuffix(".py").removesuffix("/__init__").replace("/", "."): path
            for path in files
            if path.endswith(".py")
        }
        self._data = [path for path in files if not path.endswith(".py")]
        self._digests = {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
        self.digest = digest(self._digests)
        self._searching = Lock()  # Threads would each read the same source.
        self._index, self._leads_to = cache(self._read_index), cache(self._find_leads)

    def version(self, function: Reaching) -> str:
        starts = sorted(set(self._starts(function, set())))
        with self._searching:
            if (key := digest(starts)) not in self.versions:
                scope = self.scope(function)
                contents = [(path, self._digests[path]) for path in sorted(scope.files)]
                libraries = [(it, library_version(it)) for it in sorted(scope.libraries)]
                self.versions[key] = digest(contents, libraries)[:12]
        return self.versions[key]

    def scope(self, function: Reaching) -> Scope:
        waiting = [found for start in self._starts(function, set()) for found in self._indexed(*start)]
        reached, files, imports = set(waiting), set[str](), set[str]()
        while waiting:
            definitions, paths, packages = self._leads_to(waiting.pop())
            waiting += definitions - reached
            reached |= definitions
            files |= paths
            imports |= packages
        names = [name for package in imports for name in _distributions().get(package, ())]
        return Scope(frozenset(files), frozenset(with_requirements(names)))

    def _starts(self, value: Any, seen: set[int]) -> Iterator[Definition]:
        """The definitions behind a function, and behind what it holds: other functions, and the classes of objects."""
        if id(value) in seen:
            return
        seen.add(id(value))
        if inspect.isfunction(value):
            held = [*(cell.cell_contents for cell in value.__closure__ or ()), *(value.__defaults__ or ())]
        elif inspect.ismethod(value):
            held = [value.__func__, value.__self__]
        elif isinstance(value, partial):
            held = [value.func, *value.args, *value.keywords.values()]
        elif isinstance(value, dict | list | tuple):
            held = [type(value), *(value.values() if isinstance(value, dict) else value)]
        else:
            own = getattr(value, "__dict__", {}).values()
            held = [] if isinstance(value, type) else [type(value), *filter(callable, own)]
        if (inspect.isfunction(value) or isinstance(value, type)) and value.__module__ in self._modules:
            yield value.__module__, value.__qualname__
        for each in held:
            yield from self._starts(each, seen)

    def _indexed(self, module: str, name: str) -> set[Definition]:
        """A method stands for its class, a lambda for the function that holds it, and an unknown name for them all."""
        index = self._index(module)
        while name and name not in index:
            name = name.rpartition(".")[0]
        return {(module, it) for it in ([name] if name else index)} | {(module, ALWAYS)}

    def _read_index(self, module: str) -> Index:
        return index_of(module, self.files[self._modules[module]])

    def _find_leads(self, definition: Definition) -> tuple[set[Definition], set[str], set[str]]:
        """The definitions, the files and the other packages that one definition uses."""
        module, name = definition
        used, path = self._index(module).get(name, []), self._modules[module]
        definitions, paths, packages = set[Definition](), {path}, set[str]()
        for each in used:
            if each.startswith(QUOTE):
                text = each.removeprefix(QUOTE)
                if text.partition(".")[0] in self._modules:
                    for named in matching(self._modules, text):
                        definitions |= self._indexed(named, "")
                        paths.update(matching(self._data, f"{named.replace('.', '/')}/*"))
                paths.update(matching(self._data, f"*/{text}") if "/" in text else ())
            elif each.startswith(("__file__", "importlib.resources")):
                paths.update(matching(self._data, f"{path.rpartition('/')[0]}/*"))
            elif each.partition(".")[0] in self._modules:
                definitions |= self._resolved(each)
            else:
                packages.add(each.partition(".")[0])
        return definitions, paths, packages

    def _resolved(self, dotted: str) -> set[Definition]:
        """A package may give the name of one of its modules to something else, and then both count."""
        module, _, rest = dotted.partition(".")
        found = set[Definition]()
        while f"{module}.{(name := rest.partition('.')[0])}" in self._modules:
            if self._index(module).get(name) not in (None, [f"{module}.{name}"]):
                found.add((module, name))
            module, rest = f"{module}.{name}", rest.partition(".")[2]
        return found | self._indexed(module, name)


@cache
def installed() -> Code:
    return Code(
        {
            path.relative_to(root.parent).as_posix(): path.read_bytes()
            for root in (Path(package.__path__[0]) for package in (ov_assets, dbt_like_sql))
            for path in sorted(root.rglob("[!.]*.*"))
            if "__pycache__" not in path.parts
        }
    )


def code_version(function: Reaching) -> str:
    return installed().version(function)


@cache
def package_version() -> str:
    """Of the whole package and its numerical libraries, for the record of a run."""
    return digest(installed().digest, *map(library_version, NUMERICAL_LIBRARIES))[:12]


def recall_versions() -> None:
    """Reading the source takes a second, so earlier runs' versions serve while nothing new has been installed."""
    installed().versions.update(json.loads(user_cache.recall(_CACHED) or "{}").get(_installation(), {}))


def keep_versions() -> None:
    user_cache.remember(_CACHED, json.dumps({_installation(): installed().versions}, sort_keys=True).encode())


def _installation() -> str:
    return digest(installed().digest, _library_records())


@cache
def _library_records() -> list[tuple[str, int]]:
    records = [file for entry in sys.path for file in sorted(Path(entry).glob("*-info/[MP]*"))]
    return [(str(file), file.stat().st_mtime_ns) for file in records]


@cache
def library_version(name: str) -> str:
    return metadata.version(name)


@cache
def _distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


def with_requirements(names: list[str]) -> set[str]:
    found, waiting = set[str](), list(names)
    while waiting:
        name = re.sub(r"[-_.]+", "-", waiting.pop()).lower()
        if name not in found and (required := _requirements(name)) is not None:
            found.add(name)
            waiting += required
    return found


@cache
def _requirements(name: str) -> list[str] | None:
    """None for one that is not installed, as when only another platform requires it."""
    try:
        return [re.split(r"[^\w.-]", it)[0] for it in metadata.requires(name) or () if "extra ==" not in it]
    except metadata.PackageNotFoundError:
        return None
