"""The nodes of a project's ``defs.py``. Dagster runs its assets as they are, and these tell when that is due."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter

import numpy as np
import pandas as pd
import pyarrow as pa

from ov_assets.errors import InputError
from ov_assets.orchestration.digests import digest, file_digest
from ov_assets.orchestration.node import DEFS, WAREHOUSE, AssetPath, Context, Graph, Key, Node, OwnStep
from ov_assets.orchestration.nodes.warehouse import Content
from ov_assets.orchestration.opening import settle
from ov_assets.project.folder import Folder
from ov_assets.project.own_code import DEFS_FILE
from ov_assets.warehouse.manifests import Manifest, commit, manifest_path, published
from ov_assets.warehouse.schema import TABLES
from ov_assets.warehouse.sql_models import sql_models
from ov_assets.warehouse.store import Store

DEFS_PY = Key(DEFS, "defs_py")


def table_name(asset: AssetPath) -> str:
    return "_".join(asset).lower()


def with_own_nodes(
    folder: Folder, graph: Graph, steps: list[OwnStep], problem: str = "", definitions: object = None
) -> Graph:
    """The graph with a node for each step, and with their edges to and from its own nodes."""
    keys = {step.name: Key(DEFS, step.name) for step in steps}
    makers = {tuple(key): key for key in graph} | {asset: keys[it.name] for it in steps for asset in it.makes}
    tables = {table_name(asset): keys[step.name] for step in steps for asset in step.makes}
    models = {Key(WAREHOUSE, model.name): model.tables for model in sql_models(folder)}
    own = [_step_node(folder, keys[it.name], it, [makers[at] for at in it.reads if at in makers]) for it in steps]

    def connected(node: Node) -> Node:
        read = [tables[name] for name in models.get(node.key, ()) if name in tables]
        needed = {*node.inputs, *read} if not node.own or node.own.makes else set()
        gates = [keys[it.name] for it in steps if needed & {makers.get(asset) for asset in it.blocks}]
        return replace(node, inputs=tuple(dict.fromkeys([*node.inputs, *read, *gates])), noted=(*node.noted, *gates))

    file = replace(_file_node(folder, tables, problem), definitions=definitions)
    whole = {it.key: connected(it) for it in (file, *graph.values(), *own)}
    try:
        return _in_order(whole)
    except CycleError as error:
        circle = " -> ".join(map(str, error.args[1]))
        return with_own_nodes(folder, graph, [], f"{DEFS_FILE}: these assets read each other in a circle: {circle}.")


def _in_order(nodes: Graph) -> Graph:
    """As they stand, but for each coming after all that it depends on."""
    TopologicalSorter({key: node.inputs + node.after for key, node in nodes.items()}).prepare()
    ordered: Graph = {}

    def add(key: Key) -> None:
        if key not in ordered:
            for earlier in nodes[key].inputs + nodes[key].after:
                add(earlier)
            ordered[key] = nodes[key]

    for key in nodes:
        add(key)
    return ordered


def _file_node(folder: Folder, tables: Collection[str], problem: str) -> Node:
    def load(_: Context) -> Content:
        if problem:
            raise InputError(problem)
        withdraw(folder, published(folder, "defs").keys() - set(tables))
        return Content(digest(sorted(tables)))

    description = f"`{DEFS_FILE}` can be imported, and Dagster accepts its definitions."
    return Node(DEFS_PY, DEFS_FILE, description, load, Content, code=digest(sorted(tables), problem), is_quick=True)


def _step_node(folder: Folder, key: Key, step: OwnStep, inputs: list[Key]) -> Node:
    def outcome(context: Context) -> Content:
        """An asset that returns nothing has done its work elsewhere, so each of its runs counts as a change."""
        manifests = [published(folder, "defs", table_name(asset)) for asset in step.makes]
        return Content(digest(manifests, "" if all(manifests) else context.run_id), _files(manifests))

    def is_intact(context: Context) -> bool:
        files = _files([published(folder, "defs", table_name(asset)) for asset in step.makes])
        return files == context.load(key, Content).files and all((folder.store / it).exists() for it in files)

    return Node(
        key,
        step.name,
        "",
        outcome,
        Content,
        tuple(dict.fromkeys(it for it in inputs if it != key)),
        code=step.code,
        observe=lambda: digest([file_digest(path) for path in step.files]),
        watched=step.files,
        is_intact=is_intact,
        own=step,
    )


def _files(manifests: list[dict[str, Manifest]]) -> list[str]:
    return [file for found in manifests for manifest in found.values() for file in manifest.files]


@dataclass(frozen=True)
class Values:
    """What the assets return. A data frame or a series is published as a table; anything else is pickled."""

    folder: Folder

    def put(self, asset: AssetPath, value: object) -> dict[str, str | int]:
        """Returns what to show of it. The caller holds the write lock."""
        import cloudpickle

        name, store = table_name(asset), Store(self.folder)
        if value is None:
            withdraw(self.folder, [name])
            return {}
        if not isinstance(value, pd.DataFrame | pd.Series):
            self._publish(Manifest(name, {}, value=store.put(cloudpickle.dumps(value), ".pickle")))
            return {}
        if name in TABLES or name in [model.name for model in sql_models(self.folder)]:
            raise InputError(f'The warehouse has a table or model "{name}" already. Rename the asset.')
        table = store.put_frame(_as_table(value))
        self._publish(Manifest(name, {name: table}, value=_put_value(store, value)))
        return {"warehouse table": name, "warehouse rows": len(value)}

    def get(self, asset: AssetPath) -> object:
        import cloudpickle

        store = Store(self.folder)
        for manifest in published(self.folder, "defs", table_name(asset)).values():
            is_frame = manifest.value.endswith(".parquet")
            return (
                store.frame(manifest.value) if is_frame else cloudpickle.loads(store.path(manifest.value).read_bytes())
            )
        return None

    def _publish(self, manifest: Manifest) -> None:
        before = published(self.folder, "defs", manifest.name).values()
        commit(self.folder, manifest, "defs")
        if manifest.tables or any(it.tables for it in before):
            settle(self.folder)


def _put_value(store: Store, value: pd.DataFrame | pd.Series) -> str:
    """Parquet where that keeps it, since a pickle's bytes can differ between runs that give the same frame."""
    import cloudpickle

    if isinstance(value, pd.DataFrame) and (frame := value.rename(columns=str)).columns.is_unique:
        levels = [frame.index.get_level_values(at).to_series() for at in range(frame.index.nlevels)]
        if all(map(_is_storable, [*levels, *(column for _, column in frame.items())])):
            return store.put_frame(frame)
    return store.put(cloudpickle.dumps(value), ".pickle")


def _as_table(value: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """Its index becomes columns, unless it only counts the rows or repeats a column. What has no SQL type is text."""
    frame = value.to_frame("value" if value.name is None else value.name) if isinstance(value, pd.Series) else value
    names = ["_".join(filter(None, map(str, it))) if isinstance(it, tuple) else str(it) for it in frame.columns]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f'The data frame has two columns named "{twice[0]}". Rename one.')
    index, own, keys = frame.index, frame.set_axis(names, axis=1).reset_index(drop=True), dict[str, pd.Series]()
    is_count = index.names == [None] and index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))
    for at, label in enumerate(() if is_count else index.names):
        name = str(label) if label is not None else f"level_{at}" if index.nlevels > 1 else "index"
        level = pd.Series(index.get_level_values(at))
        if not (name in own and own[name].astype(object).equals(level.astype(object))):
            while name in own or name in keys:
                name += "_index"
            keys[name] = level
    if not (columns := keys | dict(own.items())):
        raise InputError("The data frame has no columns, so it can be no table. Return None instead.")
    return pd.DataFrame({name: it if _is_storable(it) else _as_text(it) for name, it in columns.items()})


def _is_storable(column: pd.Series) -> bool:
    values = column.cat.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    if isinstance(values.dtype, pd.IntervalDtype | pd.PeriodDtype):
        return False
    try:
        return not isinstance(pa.array(values, from_pandas=True).type, pa.ExtensionType)
    except (pa.ArrowException, OverflowError, TypeError):
        return False


def _as_text(column: pd.Series) -> pd.Series:
    return column.astype(object).map(str, na_action="ignore").astype("string")


def withdraw(folder: Folder, names: Collection[str]) -> None:
    if paths := [path for name in names if (path := manifest_path(folder, "defs", name)).exists()]:
        for path in paths:
            path.unlink()
        settle(folder)
