"""Radiomics against the IBSI's digital phantom and pyradiomics' baselines."""

from ast import literal_eval

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk

from ov_assets.methods.imaging.radiomics import extract

# Our name, then the IBSI's tag, under each family's prefixes.
IBSI = {
    ("shape", "morph_{}"): """MeshVolume volume VoxelVolume vol_approx SurfaceArea area_mesh SurfaceVolumeRatio av
        Sphericity sphericity Maximum3DDiameter diam MajorAxisLength pca_maj_axis MinorAxisLength pca_min_axis
        LeastAxisLength pca_least_axis Elongation pca_elongation Flatness pca_flatness""",
    ("firstorder", "stat_{}"): """Mean mean Variance var Skewness skew Kurtosis kurt Median median Minimum min
        10Percentile p10 90Percentile p90 Maximum max InterquartileRange iqr Range range MeanAbsoluteDeviation mad
        RobustMeanAbsoluteDeviation rmad Energy energy RootMeanSquared rms""",
    ("firstorder", "ih_{}"): "Entropy entropy Uniformity uniformity",
    ("glcm", "cm_{}_3D_HOW"): """MaximumProbability joint_max JointAverage joint_avg SumSquares joint_var
        JointEntropy joint_entr DifferenceAverage diff_avg DifferenceVariance diff_var DifferenceEntropy diff_entr
        SumAverage sum_avg SumEntropy sum_entr JointEnergy energy Contrast contrast Id inv_diff Idn inv_diff_norm
        Idm inv_diff_mom Idmn inv_diff_mom_norm InverseVariance inv_var Correlation corr Autocorrelation auto_corr
        ClusterTendency clust_tend ClusterShade clust_shade ClusterProminence clust_prom Imc1 info_corr1
        Imc2 info_corr2""",
    ("glrlm", "rlm_{}_3D_HOW"): """ShortRunEmphasis sre LongRunEmphasis lre LowGrayLevelRunEmphasis lgre
        HighGrayLevelRunEmphasis hgre ShortRunLowGrayLevelEmphasis srlge ShortRunHighGrayLevelEmphasis srhge
        LongRunLowGrayLevelEmphasis lrlge LongRunHighGrayLevelEmphasis lrhge GrayLevelNonUniformity glnu
        GrayLevelNonUniformityNormalized glnu_norm RunLengthNonUniformity rlnu RunPercentage r_perc
        RunLengthNonUniformityNormalized rlnu_norm GrayLevelVariance gl_var RunVariance rl_var RunEntropy rl_entr""",
    ("glszm", "szm_{}_3D"): """SmallAreaEmphasis sze LargeAreaEmphasis lze LowGrayLevelZoneEmphasis lgze
        HighGrayLevelZoneEmphasis hgze SmallAreaLowGrayLevelEmphasis szlge SmallAreaHighGrayLevelEmphasis szhge
        LargeAreaLowGrayLevelEmphasis lzlge LargeAreaHighGrayLevelEmphasis lzhge GrayLevelNonUniformity glnu
        GrayLevelNonUniformityNormalized glnu_norm SizeZoneNonUniformity zsnu ZonePercentage z_perc
        SizeZoneNonUniformityNormalized zsnu_norm GrayLevelVariance gl_var ZoneVariance zs_var ZoneEntropy zs_entr""",
    ("gldm", "ngl_{}_3D"): """SmallDependenceEmphasis lde LargeDependenceEmphasis hde LowGrayLevelEmphasis lgce
        HighGrayLevelEmphasis hgce SmallDependenceLowGrayLevelEmphasis ldlge SmallDependenceHighGrayLevelEmphasis ldhge
        LargeDependenceLowGrayLevelEmphasis hdlge LargeDependenceHighGrayLevelEmphasis hdhge
        GrayLevelNonUniformity glnu DependenceNonUniformity dcnu DependenceNonUniformityNormalized dcnu_norm
        GrayLevelVariance gl_var DependenceVariance dc_var DependenceEntropy dc_entr""",
    ("ngtdm", "ngt_{}_3D"): """Coarseness coarseness Contrast contrast Busyness busyness Complexity complexity
        Strength strength""",
}
FAMILIES = ("shape", "firstorder", "glcm", "glrlm", "glszm", "gldm", "ngtdm")
# pyradiomics 3.1.4 gives these, and so misses its own baseline, which is from version 2.0, by 0.08%.
BRAIN_MESH = {"original_shape_MeshVolume": 16147.51180013021, "original_shape_SurfaceArea": 6438.821603779402}


def features(image, mask, **settings):
    inside = sitk.GetArrayFromImage(mask) == 1
    return extract(sitk.GetArrayFromImage(image), {"": inside}, image.GetSpacing()[::-1], filters=[], **settings).iloc[
        0
    ]


@pytest.mark.parametrize("how", ["avg", "comb"])
def test_the_digital_phantom_has_the_ibsi_values(reference_data, how):
    folder = reference_data / "imaging/ibsi"
    image, mask = (sitk.ReadImage(folder / f"digital_phantom_{part}.nii.gz") for part in ("image", "mask"))
    table = pd.read_csv(folder / "ibsi1_reference_values.csv").query("configuration == 'digital_phantom'")
    table = table.set_index("tag")
    found = features(image, mask, bin_width=1, merge_directions=how == "comb")
    # Where the standards differ: the IBSI takes excess kurtosis, and divides the covariance of its 74 voxels by 73.
    found["original_firstorder_Kurtosis"] -= 3
    found[found.index.str.endswith("AxisLength")] *= np.sqrt(74 / 73)
    checked = 0
    for (family, tag), names in IBSI.items():
        for ours, theirs in np.reshape(names.split(), (-1, 2)):
            expected = table.loc[tag.format(theirs).replace("HOW", how)]
            rounded = float(f"{found[f'original_{family}_{ours}']:.3g}")
            assert abs(rounded - expected.value) <= expected.tolerance + 1e-12, (family, ours)
            checked += 1
    assert checked == 102


def prepared(image, mask, settings):
    """pyradiomics' steps before extraction, as far as its baselines use them."""
    if settings["normalize"]:
        image = sitk.Normalize(image) * settings["normalizeScale"]
    if new := settings["resampledPixelSpacing"]:
        # A new slice of the breast falls midway between two old ones, so even the grid's origin must be the same.
        ratio, places = np.array(image.GetSpacing()) / new, np.argwhere(sitk.GetArrayFromImage(mask))[:, ::-1]
        start = np.floor((places.min(axis=0) - 0.5) * ratio - 5).clip(0)
        size = np.ceil((places.max(axis=0) + 0.5) * ratio) - start + 1
        grid = sitk.Image(size.astype(int).tolist(), sitk.sitkUInt8)
        grid.SetOrigin(mask.TransformContinuousIndexToPhysicalPoint((1 / ratio - 1) / 2 + start / ratio))
        grid.SetDirection(mask.GetDirection())
        grid.SetSpacing(new)
        image = sitk.Resample(image, grid, interpolator=sitk.sitkBSpline)
        mask = sitk.Resample(mask, grid, interpolator=sitk.sitkNearestNeighbor)
    if limits := settings["resegmentRange"]:
        values, inside = sitk.GetArrayFromImage(image), sitk.GetArrayFromImage(mask) == 1
        if settings.get("resegmentMode") == "sigma":
            limits = values[inside].mean() + np.array(limits) * values[inside].std()
        low, high, *_ = *limits, np.inf
        mask = sitk.GetImageFromArray((inside & (values >= low) & (values <= high)).astype(np.uint8))
    return image, mask


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("scan", ["brain1", "breast1"])
def test_pyradiomics_baselines(reference_data, scan, family):
    folder = reference_data / "imaging"
    image, mask = (sitk.ReadImage(folder / f"mri/{scan}_{part}.nrrd") for part in ("image", "mask"))
    baselines = pd.read_csv(folder / f"pyradiomics_baseline/baseline_{family}.csv", index_col=0).filter(like=scan)
    assert baselines.shape[1] >= 2
    for case, baseline in baselines.items():
        settings = literal_eval(baseline["diagnostics_Configuration_Settings"])
        found = features(
            *prepared(image, mask, settings),
            bin_count=settings.get("binCount", 32),
            bin_width=None if "binCount" in settings else settings.get("binWidth", 25),
            as_pyradiomics=True,
            by_slice=settings["force2D"],
            merge_directions=settings.get("weightingNorm") == "no_weighting",
            shift=settings.get("voxelArrayShift", 0),
        ).filter(like=f"_{family}_")
        expected = baseline.filter(like="original_" + family).astype(float)
        if (case, family) == ("brain1", "shape"):
            assert found.to_dict() == pytest.approx(expected.to_dict(), rel=1e-3)
            expected = expected.drop(["original_shape_Sphericity", "original_shape_SurfaceVolumeRatio"])
            expected.update(BRAIN_MESH)
            found = found[expected.index]
        assert found.to_dict() == pytest.approx(expected.to_dict(), rel=1e-5, abs=1e-12), case
