import numpy as np
import pandas as pd
import pytest

from ov_assets.errors import InputError
from ov_assets.methods.preprocessing.batch import combat, remove_batch_effect
from ov_assets_tests.rscript import run_r

BOTH = pytest.mark.parametrize("correct", [remove_batch_effect, combat])


def shifted_batches(sizes=(11, 7, 9), missing=0.0):
    """Interleaved batches that differ in mean and spread, with one gene constant in a batch and one in all."""
    rng = np.random.default_rng(0)
    codes = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    positive = rng.random(len(codes)) < 0.3 + 0.2 * codes
    values = rng.normal(size=(len(codes), 300)) * rng.uniform(0.5, 2, (len(sizes), 300))[codes]
    values += rng.normal(8, 1, (len(sizes), 300))[codes] + np.outer(positive, rng.normal(size=300))
    values[rng.random(values.shape) < missing] = np.nan
    values[codes == 0, 0], values[:, 1] = 3.3, 5.1
    return pd.DataFrame(values).add_prefix("G"), np.array(["x", "b", "m"])[codes], positive


def in_r(folder, call, expression, batches, positive):
    sheet = pd.DataFrame({"batch": batches, "class": 0 if positive is None else positive.astype(int)})
    design = f"model.matrix(~ {'1' if positive is None else 'class'}, sheet)"
    return run_r(folder, f"t({call % design})", expression=expression, sheet=sheet)


@pytest.mark.parametrize("protect", [False, True])
def test_removal_equals_limma(tmp_path, protect):
    expression, batches, positive = shifted_batches()
    holes = np.random.default_rng(1).random(expression.shape) < np.r_[np.zeros(150), np.linspace(0, 1, 150)]
    expression = expression.mask(holes)
    for gene, batch in zip(["G2", "G3", "G4"], "xbm", strict=True):
        expression.loc[batches == batch, gene] = np.nan
    arguments = expression, batches, positive if protect else None
    expected = in_r(tmp_path, "limma::removeBatchEffect(t(expression), sheet$batch, design = %s)", *arguments)
    np.testing.assert_allclose(remove_batch_effect(*arguments), expected, atol=1e-9, rtol=0)


@pytest.mark.parametrize(
    ("sizes", "missing", "protect"),
    [((11, 7, 9), 0, True), ((11, 7, 9), 0.05, False), ((11, 1, 9), 0, True)],
    ids=["complete", "missing values", "a batch of one"],
)
def test_combat_equals_sva(tmp_path, sizes, missing, protect):
    expression, batches, positive = shifted_batches(sizes, missing)
    arguments = expression, batches, positive if protect else None
    expected = in_r(tmp_path, "sva::ComBat(t(expression), sheet$batch, mod = %s)", *arguments)
    np.testing.assert_allclose(combat(*arguments), expected, atol=1e-9, rtol=0)


def test_combat_leaves_genes_that_it_cannot_estimate_and_corrects_the_rest_without_them():
    expression, batches, positive = shifted_batches()
    expression.loc[batches == "b", "G2"] = np.nan
    expression.loc[np.flatnonzero(batches == "m")[1:], "G3"] = np.nan
    expression["G4"] = np.nan
    expression["G5"] = np.r_[np.nan, np.full(len(batches) - 1, 4.7)]
    odd = ["G2", "G3", "G4", "G5"]
    found = combat(expression, batches, positive)
    pd.testing.assert_frame_equal(found[odd], expression[odd])
    pd.testing.assert_frame_equal(found.drop(columns=odd), combat(expression.drop(columns=odd), batches, positive))


def test_combat_refuses_a_single_gene():
    expression, batches, _ = shifted_batches()
    with pytest.raises(InputError, match="1 of 2 do"):
        combat(expression[["G1", "G9"]], batches)


@BOTH
def test_labels_and_missing_values_are_kept_and_the_input_is_untouched(correct):
    expression, batches, positive = shifted_batches(missing=0.05)
    before = expression.copy()
    pd.testing.assert_frame_equal(correct(expression, batches, positive).isna(), before.isna())
    pd.testing.assert_frame_equal(expression, before)


@BOTH
def test_one_batch_returns_the_input(correct):
    expression, batches, positive = shifted_batches(sizes=(10,))
    pd.testing.assert_frame_equal(correct(expression, batches, positive), expression)


@BOTH
def test_a_class_that_is_confounded_with_batch_is_refused(correct):
    expression, batches, _ = shifted_batches()
    with pytest.raises(InputError, match="confounded"):
        correct(expression, batches, batches == "b")
