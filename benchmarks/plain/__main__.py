"""Run the plain script of the study in ./ov.toml, and write its results to plain.json."""

import json
from importlib import import_module
from pathlib import Path

from benchmarks.plain.common import settings

results = import_module(f"benchmarks.plain.{settings()['kind']}").main()
Path("plain.json").write_text(json.dumps({name: series.to_dict() for name, series in results.items()}))
