"""What a project's ``defs.py`` declares, as Dagster's definitions and as nodes of the graph."""

import warnings
from pathlib import Path
from types import ModuleType
from typing import Any

import dagster as dg

from ov_assets.errors import InputError
from ov_assets.orchestration.dagster.names import FILES, JOB, RECOMPUTE_JOB, RUN, SCHEDULE, SENSOR, SETTINGS_JOB, STORE
from ov_assets.orchestration.digests import digest
from ov_assets.orchestration.node import AssetPath, Graph, OwnStep
from ov_assets.orchestration.nodes.own import DEFS_PY, table_name, with_own_nodes
from ov_assets.project.folder import Folder
from ov_assets.project.own_code import DEFS_FILE, load_defs, own_version


def with_own_definitions(folder: Folder, graph: Graph) -> Graph:
    """Whatever is wrong with the file fails its one node, and nothing else."""
    try:
        module = load_defs(folder.root)
        own = _with_unknown_inputs(_declared(module), graph)
        _require_loadable(own, graph)
        steps = [_step(folder.root, module, it) for it in _assets(own) if it.is_executable and not it.partitions_def]
    except InputError as error:
        return with_own_nodes(folder, graph, [], str(error))
    except Exception as error:
        return with_own_nodes(folder, graph, [], f"{DEFS_FILE}: {' '.join(str(error).split())}")
    return with_own_nodes(folder, graph, steps, definitions=own)


def own_definitions(graph: Graph) -> dg.Definitions | None:
    definitions: Any = graph[DEFS_PY].definitions if DEFS_PY in graph else None
    return definitions


def declared_keys(own: dg.Definitions) -> set[dg.AssetKey]:
    external = [it.key for it in own.assets or () if isinstance(it, dg.AssetSpec | dg.SourceAsset)]
    return {*external, *(key for each in _assets(own) for key in each.keys)}


def _declared(module: ModuleType) -> dg.Definitions:
    """As Dagster loads a module: its `Definitions` if it has any, and else all that it holds."""
    found = {id(it): it for it in vars(module).values() if isinstance(it, dg.Definitions)}
    if found:
        return dg.Definitions.merge(*found.values())
    if callable(lazy := getattr(module, "defs", None)):
        return dg.Definitions.merge(lazy())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", dg.PreviewWarning)
        return dg.load_definitions_from_module(module)


def _assets(own: dg.Definitions) -> list[dg.AssetsDefinition]:
    """Checks are among them."""
    found = {id(it): it for it in (*(own.assets or ()), *(own.asset_checks or ()))}
    return [it for it in found.values() if isinstance(it, dg.AssetsDefinition)]


def _with_unknown_inputs(own: dg.Definitions, graph: Graph) -> dg.Definitions:
    """Dagster would refuse the whole file for one mistyped key. This way its asset fails alone, on loading it."""
    known = {dg.AssetKey(list(key)) for key in (*graph, DEFS_PY)} | declared_keys(own)
    unknown = {
        key
        for each in _assets(own)
        for name, key in (each.keys_by_input_name if each.is_executable else {}).items()
        if key not in known and not each.node_def.input_def_named(name).dagster_type.is_nothing
    }
    return dg.Definitions(
        [*(own.assets or ()), *(dg.AssetSpec(key).with_io_manager_key(STORE) for key in unknown)],
        own.schedules,
        own.sensors,
        own.jobs,
        own.resources,
        loggers=own.loggers,
        asset_checks=own.asset_checks,
    )


def _require_loadable(own: dg.Definitions, graph: Graph) -> None:
    """Beside stand-ins for the project's other definitions, which take far longer to make."""
    names = [it.name for it in (*(own.sensors or ()), *(own.schedules or ()), *(own.jobs or ()))]
    for name in {*names, *(own.resources or ())} & {JOB, RECOMPUTE_JOB, SETTINGS_JOB, SENSOR, SCHEDULE, RUN, STORE}:
        raise InputError(f'{DEFS_FILE}: ov-assets has a definition named "{name}" already. Rename yours.')
    tables = [table_name(tuple(key.path)) for each in _assets(own) for key in each.keys]
    for name in {it for it in tables if tables.count(it) > 1}:
        raise InputError(f'{DEFS_FILE}: two assets would have the table "{name}". Rename one.')

    specs = [dg.AssetSpec(list(key), group_name=key.group) for key in (*graph, DEFS_PY)]
    ov_assets = dg.multi_asset(name="ov_assets", specs=specs, can_subset=True)(lambda: None)
    stores = {name: dg.InMemoryIOManager() for name in (STORE, "io_manager") if name not in (own.resources or ())}
    others = dg.Definitions([ov_assets], jobs=[dg.define_asset_job(JOB, [ov_assets])], resources=stores)
    dg.Definitions.validate_loadable(dg.Definitions.merge(others, own))


def _step(root: Path, module: ModuleType, asset: dg.AssetsDefinition) -> OwnStep:
    kinds = dg.AssetsDefinition | dg.SensorDefinition | dg.ScheduleDefinition
    others = [name for name, it in vars(module).items() if isinstance(it, kinds) and not _is_same(it, asset)]
    code, scripts = own_version(root, without=others)
    specs = [asset.get_asset_spec(key) for key in sorted(asset.keys)]
    declared = [spec.metadata.get(FILES, []) for spec in specs]
    files = [root / path for paths in declared for path in ([paths] if isinstance(paths, str) else paths)]
    checks = list(asset.check_specs)
    return OwnStep(
        asset.node_def.name,
        makes=_paths(asset.keys),
        reads=_paths([*asset.dependency_keys, *asset.keys_by_input_name.values(), *(it.asset_key for it in checks)]),
        checks=_paths(it.asset_key for it in checks),
        blocks=_paths(it.asset_key for it in checks if it.blocking and it.asset_key not in asset.keys),
        code=digest(code, sorted(str(spec.code_version) for spec in specs))[:12],
        files=(*scripts, *files),
    )


def _is_same(found: object, asset: dg.AssetsDefinition) -> bool:
    return isinstance(found, dg.AssetsDefinition) and found.is_executable and found.node_def.name == asset.node_def.name


def _paths(keys: Any) -> tuple[AssetPath, ...]:
    return tuple(sorted({tuple(key.path) for key in keys}))
