"""``ov verify``: find the user's copies of a bundle's inputs, run its study on them, and compare.

The rerun has a folder of its own, with links to those copies. Its settings may name no path outside that folder.
"""

import io
import json
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ov_assets.bundles.archive import MODEL, PAGE, SETTINGS, Bundle, Input, read_bundle
from ov_assets.bundles.page import FROZEN, written_pages
from ov_assets.bundles.seal import Sealed, checksum, unlocked
from ov_assets.bundles.settings import as_toml, document_of, hiding, is_portable, withheld
from ov_assets.bundles.study import Study, is_own_file
from ov_assets.bundles.tables import as_csv, with_cells
from ov_assets.bundles.texts import passages, text_difference
from ov_assets.errors import InputError, listed
from ov_assets.orchestration.code_versions import with_requirements
from ov_assets.orchestration.digests import UNREADABLE, content_size, file_digest, files_below
from ov_assets.orchestration.executor import Executor
from ov_assets.orchestration.graph import load_project
from ov_assets.orchestration.node import Node
from ov_assets.orchestration.nodes.provenance import software
from ov_assets.project.folder import Folder
from ov_assets.sources.remote.downloads import BY_HAND
from ov_assets.studies.shared.scoring.model import Model

EQUAL, DIFFERS, MISSING, NOT_COMPARED = "equal", "differs", "missing", "not compared"
_TOLERANCE: dict[str, Any] = {"rtol": 1e-6, "atol": 1e-9, "equal_nan": True}


class Check(NamedTuple):
    part: str
    name: str
    status: str
    detail: str = ""


@dataclass(frozen=True)
class Verification:
    """``checks`` has a row for each input and result. ``software`` has both versions of each library that differs.

    ``not_compared`` are the bundle's files that the rerun does not vouch for.
    """

    checks: pd.DataFrame
    software: pd.DataFrame
    not_compared: list[str]

    @property
    def differences(self) -> pd.DataFrame:
        return self.checks[self.checks.status != EQUAL]

    @property
    def is_equal(self) -> bool:
        return self.differences.empty


def verify_bundle(
    file: Path, data: Sequence[Path] = (), on_start: Callable[[Node, int], None] = lambda *_: None
) -> Verification:
    """``data`` are the folders to look for inputs in, by default the working one. ``on_start`` is told of each step."""
    bundle, folders = read_bundle(file), [it.expanduser().absolute() for it in data] or [Path.cwd()]
    if absent := [it for it in folders if not it.is_dir()]:
        raise InputError(f"--data {absent[0]}: there is no such folder.")
    with TemporaryDirectory(prefix=".ov-verify-", dir=Path.cwd()) as scratch:
        checks = list(_checks(bundle, folders, Folder(Path(scratch).resolve()), on_start))
    here = software(with_requirements(["ov-assets"]) - {"ov-assets"})
    versions = [
        (name, it, here.get(name, "none")) for name, it in bundle.record.software.items() if here.get(name) != it
    ]
    compared = {f"tables/{it.name}.csv" if it.part == "table" else it.name for it in checks if it.part != "input"}
    others = [name for name in bundle.members if name not in {SETTINGS, *compared}]
    return Verification(pd.DataFrame(checks), pd.DataFrame(versions, columns=["name", "bundle", "here"]), others)


def _checks(
    bundle: Bundle, folders: list[Path], folder: Folder, on_start: Callable[[Node, int], None]
) -> Iterator[Check]:
    document, own = document_of(bundle), [it for it in bundle.record.inputs if it.path]
    for it in own:
        _require_portable(bundle, it.path)
    everything = cache(lambda: [path for it in folders for path in _paths_below(it)])
    copies = {it.path: _copy_of(it, folders, everything) for it in own}
    checks = [_input_check(it, copies[it.path]) for it in {it.path: it for it in own}.values()]
    yield from checks
    found = {path: copy for path, copy in copies.items() if copy}
    if len(found) < len(copies):
        yield Check("study", bundle.record.study, NOT_COMPARED, "Give the folder of each missing input with --data.")
        return
    sealed, places = unlocked(bundle.record.sealed, [found[it.path] for it in own]), withheld(document)
    if all(it.status == EQUAL for it in checks) and (not sealed or len(sealed.settings) != len(places)):
        raise InputError(f"{bundle.path} is damaged: its sealed part does not open with its own inputs.")
    if places and not sealed:
        yield Check("study", bundle.record.study, NOT_COMPARED, "Its withheld settings open only with the same inputs.")
        return
    for (place, table), value in zip(places, sealed.settings if sealed else (), strict=True):
        table[place[-1]] = value
        yield Check("setting", ".".join(place), EQUAL, f"Withheld from the bundle's pages: {value}")

    _link(folder.root, found)
    with bundle.reading(SETTINGS):
        folder.prepare()
        folder.write(folder.config, as_toml(document).encode())
        study = Study(load_project(folder), bundle.record.study)
        if study.settings.own_names:
            raise InputError("It asks for the code of a defs.py, which no bundle does.")
    for node in filter(is_own_file, study.needed):
        _require_portable(bundle, node.settings)
    _link_surroundings(study, found, folders)
    executor = Executor(study.graph, study.records, on_start=lambda node: on_start(node, len(study.needed)))
    try:
        for node in study.needed:
            executor.refresh(node.key)
    except InputError as error:
        yield Check("study", study.name, NOT_COMPARED, f"The rerun failed. {error}".replace(f"{folder.root}/", ""))
        return
    others = {it.sha256 for it in study.other_inputs()}
    for it in bundle.record.inputs:
        if not it.path:
            yield Check("input", it.name, EQUAL if it.sha256 in others else DIFFERS, it.role)
    yield from _result_checks(bundle, study, sealed)


def _require_portable(bundle: Bundle, path: str) -> None:
    if not is_portable(path):
        raise InputError(
            f'{bundle.path} asks for "{path}", which is no path below the folder of its inputs. `ov bundle` writes no '
            "such path, so nothing was read from it."
        )


def _paths_below(folder: Path) -> list[Path]:
    """Its visible files and folders, and what a project there has downloaded."""
    cached = Folder(folder).state / "downloads"
    files = [*files_below(folder), *(files_below(cached) if cached.is_dir() else ())]
    return [*files, *dict.fromkeys(it for file in files for it in file.parents if it.is_relative_to(folder))]


def _copy_of(wanted: Input, folders: list[Path], everything: Callable[[], list[Path]]) -> Path | None:
    """At its own path; else wherever its content is; else the only one of its name."""
    if placed := [path for folder in folders if (path := folder / wanted.path).exists()]:
        return next((it for it in placed if file_digest(it) == wanted.sha256), placed[0])
    alike = (it for it in everything() if content_size(it) == wanted.size and file_digest(it) == wanted.sha256)
    named = [it for it in everything() if it.name == Path(wanted.path).name]
    return next(alike, named[0] if len(named) == 1 else None)


def _input_check(wanted: Input, copy: Path | None) -> Check:
    if copy is None or (sha256 := file_digest(copy)) == UNREADABLE:
        return Check("input", wanted.path, MISSING, f"{wanted.role}; {wanted.source}".removesuffix("; "))
    place = copy.relative_to(Path.cwd()) if copy.is_relative_to(Path.cwd()) else copy
    if sha256 == wanted.sha256:
        return Check("input", wanted.path, EQUAL, f"Found as {place}." * (place != Path(wanted.path)))
    return Check("input", wanted.path, DIFFERS, f"{place} has the SHA-256 {sha256[:12]}, not {wanted.sha256[:12]}.")


def _link(root: Path, targets: Mapping[str, Path]) -> None:
    """Nothing is put below a link, where it would land among the user's files."""
    for path in sorted(targets):
        link = root / path
        is_taken = link.exists() or link == Folder(root).config
        if not (is_taken or any(it.is_symlink() or it.is_file() for it in (link, *link.parents))):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(targets[path])


def _link_surroundings(study: Study, found: Mapping[str, Path], folders: list[Path]) -> None:
    """Downloads that are at hand already, and the scans to which the user's sheets lead."""
    folder = study.project.folder
    for each in folders if any(node.recheck for node in study.needed) else ():
        _link(folder.root, {BY_HAND: each / BY_HAND} if (each / BY_HAND).is_dir() else {})
        if (cached := Folder(each).state / "downloads").is_dir():
            shutil.copytree(cached, folder.state / "downloads", dirs_exist_ok=True)
    places = [(Path(path).parent, copy.parent) for path, copy in found.items()] + [(Path(), it) for it in folders]
    for place, real in places if study.settings.reads_scans else ():
        _link(folder.root, {str(place / it.name): it for it in real.glob("[!.]*")})


def _result_checks(bundle: Bundle, study: Study, sealed: Sealed | None) -> Iterator[Check]:
    hidden, record = hiding(sealed.settings if sealed else ()), bundle.record
    tables = {
        f"tables/{name}.csv": with_cells(rows, hidden) for name, rows in study.tables(record.is_patient_level).items()
    }
    claimed = [name for name in (*bundle.members, *record.left_out) if name.startswith("tables/")]
    for path in dict.fromkeys([*claimed, *tables]):
        name = Path(path).stem
        if path not in claimed or path not in tables:
            problem = f"Only the {'bundle' if path in claimed else 'rerun'} has it."
        elif path in bundle.members:
            with bundle.reading(path) as text:
                problem = _table_difference(text, as_csv(tables[path]))
        elif sealed:
            columns = _differences(sealed.tables.get(name, {}), checksum(tables[path]))
            problem = f"Its checksum differs in {listed(found)}." if (found := list(columns)) else ""
        else:
            yield Check("table", name, NOT_COMPARED, "Its checksum opens only with the same inputs.")
            continue
        yield Check(
            "table", name, DIFFERS if problem else EQUAL, problem or "By its checksum." * (path in record.left_out)
        )
    model = study.model(record.is_patient_level) if MODEL in bundle.members else None
    if MODEL in bundle.members:
        with bundle.reading(MODEL) as text:
            parts = list(_differences(json.loads(text), json.loads(model.to_json()) if model else {}))
        yield Check("model", MODEL, DIFFERS if parts else EQUAL, f"In {listed(parts, 3)}." * bool(parts))
    yield from _text_checks(bundle, study, model, tables, hidden)


def _text_checks(
    bundle: Bundle, study: Study, model: Model | None, tables: Mapping[str, pd.DataFrame], hidden: Callable[[str], str]
) -> Iterator[Check]:
    """The rerun's are written with the bundle's date and list of inputs."""
    record, claimed = bundle.record, dict[str, list[str]]()
    for name in (it for it in bundle.members if it == PAGE or it.startswith("checklists/")):
        with bundle.reading(name) as text:
            claimed[name] = passages(name, text)
    if any(FROZEN in it for it in claimed.get(PAGE, ())):
        return  # They tell of an earlier training, and the rerun's of its own.
    members = {
        name: as_csv(tables[name]) if name in tables else ""
        for name in bundle.members
        if name not in claimed and (name in tables or not name.startswith("tables/"))
    }
    report = study.kind.page(study.name, study.results, study.settings)
    with bundle.reading(SETTINGS):
        rerun = written_pages(study, report, model, record, members, hidden)
    here = software(with_requirements(["ov-assets"]) - {"ov-assets"})
    renamed = {
        f"{name} {it}": f"{name} {here[name]}" for name, it in record.software.items() if here.get(name, it) != it
    }
    renamed |= {it.source: Path(it.path).name for it in record.inputs if it.path and it.source}
    for name in rerun | claimed:
        if name in claimed and name in rerun:
            problem = text_difference(claimed[name], passages(name, rerun[name]), renamed)
        else:
            problem = f"Only the {'bundle' if name in claimed else 'rerun'} has it."
        yield Check("text", name, DIFFERS if problem else EQUAL, problem)


def _table_difference(claimed: str, rerun: str) -> str:
    if claimed == rerun:
        return ""
    then, now = (pd.read_csv(io.StringIO(it), keep_default_na=False, na_values=[""]) for it in (claimed, rerun))
    if odd := sorted(set(then) ^ set(now)):
        return f"Only one has the column {listed(odd)}."
    if len(then) != len(now):
        return f"The bundle has {len(then):,} rows, and the rerun {len(now):,}."
    is_equal = (then == now[then.columns]) | (then.isna() & now.isna())
    for name in then.select_dtypes("number").columns.intersection(now.select_dtypes("number").columns):
        is_equal[name] = np.isclose(then[name], now[name], **_TOLERANCE)
    if (wrong := ~is_equal.all(axis=1)).any():
        row = wrong.idxmax()
        name = is_equal.loc[row].idxmin()
        return (
            f"In {wrong.sum():,} of {len(then):,} rows. On line {row + 2}, {name} is {then.loc[row, name]} in the "
            f"bundle and {now.loc[row, name]} in the rerun."
        )
    return ""


def _differences(then: Any, now: Any, place: str = "") -> Iterator[str]:
    """The keys under which two values of JSON differ by more than rounding."""
    if then == now:
        return
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then | now:
            yield from _differences(then.get(key), now.get(key), f"{place}.{key}".lstrip("."))
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        if any(any(_differences(*pair, place)) for pair in zip(then, now, strict=True)):
            yield place
    elif not (isinstance(then, int | float) and isinstance(now, int | float) and np.isclose(then, now, **_TOLERANCE)):
        yield place
