"""``ov gene``."""

import os
import sys

import pandas as pd

from ov_assets.cli.output import print_frame, say
from ov_assets.gene_profile.answer import CAPTIONS, answer
from ov_assets.gene_profile.profile import Profile, gene_profile
from ov_assets.lookup.samples import Choice
from ov_assets.project.folder import Folder
from ov_assets.reports.columns import columns

_MOST_ROWS = {"drugs": 10, "neighbours": 10, "panels": 20}


def report_gene(folder: Folder, typed: str, choice: Choice, has_page: bool) -> None:
    profile = gene_profile(folder, typed, choice)
    if profile.gene.upper() != typed.strip().upper():
        say(f"{typed} is {profile.gene}.")
    say("\n".join(answer(profile)))
    if has_page:  # Before the table, whose reader may stop early.
        from ov_assets.gene_profile.page import write_page

        say(f"Page: {os.path.relpath(write_page(folder, profile))}")
    if sys.stdout.isatty():
        _show(profile)
    else:
        parts = {name: rows.astype(object) for name, rows in profile.tables.items()}
        rows = pd.concat(parts, names=["section"]).reset_index("section")
        rows.insert(0, "gene", profile.gene)
        print_frame(rows)
    for note in profile.notes:
        say(note)


def _show(profile: Profile) -> None:
    for name, rows in profile.tables.items():
        if len(rows):
            shown = rows.head(_MOST_ROWS.get(name, len(rows))).dropna(axis=1, how="all")
            print(f"\n{CAPTIONS[name]}{f' The first {len(shown)} of {len(rows):,}.' * (len(shown) < len(rows))}")
            print_frame(pd.DataFrame({column.heading: column.cells for column in columns(shown)}))
