import numpy as np
import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets.sources.formats.signatures import read_signature

SIGNATURE = pd.DataFrame(
    {"B cells": [900.5, 3, 0, 7, 1], "T cells": [2, 450.0, 80, 1, 0]},
    index=pd.Index(["CD19", "CD3E", "CD8A", "MS4A1", "CD14"], name="gene"),
).astype(float)


def read(folder, signature, **options):
    signature.to_csv(folder / "signature.txt", **({"sep": "\t"} | options))
    return read_signature(folder, "signature.txt")


@pytest.mark.parametrize(
    ("written", "options"),
    [
        (SIGNATURE, {"index_label": "Gene symbol"}),
        (SIGNATURE, {"index_label": False}),
        (SIGNATURE, {"sep": ";", "decimal": ","}),
        (SIGNATURE.T, {"index_label": "gene"}),
        (SIGNATURE.T, {"index_label": "cell_type"}),
    ],
)
def test_ways_of_writing_the_same_signature(tmp_path, written, options):
    pd.testing.assert_frame_equal(read(tmp_path, written, **options)[0], SIGNATURE)


def test_a_repeated_gene_takes_its_mean(tmp_path):
    signature, (finding,) = read(tmp_path, pd.concat([SIGNATURE, 3 * SIGNATURE[1:2]]))
    assert signature.loc["CD3E"].tolist() == [6, 900]
    assert "CD3E stood on several rows" in finding.message


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (np.log2(SIGNATURE + 1), "seem to be logs"),
        (SIGNATURE.replace(80, np.nan), 'CD8A has no value in "T cells"'),
        (SIGNATURE.replace(7, -7), 'MS4A1 is negative in "B cells"'),
        (SIGNATURE[["B cells"]], "at least two cell types"),
        (SIGNATURE.assign(NK=0), "every gene is zero in NK"),
    ],
)
def test_a_bad_signature_is_refused_with_its_cause(tmp_path, written, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, written)


@pytest.mark.parametrize(("name", "shape"), [("TIL10", (170, 10)), ("ABIS_microarray", (819, 11))])
def test_published_signatures(reference_data, name, shape):
    assert read_signature(reference_data, f"immune/{name}.tsv")[0].shape == shape


def test_old_symbols_become_approved_ones(tmp_path):
    SIGNATURE.rename(index={"MS4A1": "CD20"}).to_csv(tmp_path / "old.csv")
    signature, (finding,) = read_signature(
        tmp_path, "old.csv", lambda names: [n.replace("CD20", "MS4A1") for n in names]
    )
    pd.testing.assert_frame_equal(signature, SIGNATURE)
    assert "CD20 → MS4A1" in finding.message
