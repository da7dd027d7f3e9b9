"""Scans and masks as scanners and viewers write them."""

import numpy as np
import SimpleITK as sitk
from pydicom import Dataset
from pydicom.uid import ExplicitVRLittleEndian, MRImageStorage, RTStructureSetStorage, SegmentationStorage, generate_uid
from scipy.spatial.transform import Rotation

from ov_assets.methods.imaging.volumes import Grid, Volume

SECRET = "Mustermann"
SPACE = "1.2.3.4"
AXIAL = Grid((8, 20, 24), np.array([-11.0, 7.0, 30.0]), np.array([[0, 0, 3.0], [0, 1.25, 0], [0.75, 0, 0]]))
OBLIQUE = Grid(AXIAL.shape, AXIAL.origin, Rotation.from_euler("xyz", [70, 20, -15], degrees=True).apply(AXIAL.steps))
BLOCK = np.s_[2:6, 4:12, 5:16]


def image(grid=AXIAL, seed=0):
    values = np.random.default_rng(seed).integers(200, 400, grid.shape).astype(np.int16)
    values[2:6, 4:12, 5:9] += 500
    return Volume(values, grid)


def mask(grid=AXIAL, *boxes, label=1):
    values = np.zeros(grid.shape, np.uint8)
    for box in boxes or [BLOCK]:
        values[box] = label
    return Volume(values, grid)


def save(volume, path):
    sitk.WriteImage(volume.to_itk(), path)
    return path


def _dataset(storage, **tags):
    dataset = Dataset()
    dataset.ensure_file_meta()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    dataset.update({"SOPClassUID": storage, "SOPInstanceUID": generate_uid(), "PatientName": SECRET} | tags)
    return dataset


def item(**tags):
    dataset = Dataset()
    dataset.update(tags)
    return dataset


def decimals(values):
    return [round(float(value), 6) for value in np.ravel(values)]


def mr(values, **tags):
    pixels = {"Rows": values.shape[-2], "Columns": values.shape[-1], "PixelData": values.astype("<i2").tobytes()}
    form = {"BitsAllocated": 16, "BitsStored": 16, "HighBit": 15, "PixelRepresentation": 1, "SamplesPerPixel": 1}
    about = {"Modality": "MR", "PhotometricInterpretation": "MONOCHROME2", "FrameOfReferenceUID": SPACE}
    return _dataset(MRImageStorage, **pixels | form | about | {"SeriesInstanceUID": "1.2.3.5"} | tags)


def cosines(grid):
    return decimals((grid.steps / grid.spacing[:, None])[:0:-1])


def save_series(volume, folder, prefix="IM", **tags):
    """The files' names are out of order. They are returned in the order of the slices."""
    folder.mkdir(exist_ok=True)
    grid, files = volume.grid, []
    for at, values in enumerate(volume.values):
        place = {
            "ImagePositionPatient": decimals(grid.points(np.array([at, 0, 0]))),
            "PixelSpacing": decimals(grid.spacing[1:]),
        }
        files.append(folder / f"{prefix}{at * 5 % 17}")
        mr(values, **place | {"ImageOrientationPatient": cosines(grid)} | tags).save_as(
            files[-1], enforce_file_format=True
        )
    return files


def square(grid, z, low, high):
    """An outline round the voxels from `low` up to `high`, which are (y, x)."""
    (top, left), (bottom, right) = np.subtract(low, 0.5), np.subtract(high, 0.5)
    return grid.points(np.array([[z, top, left], [z, top, right], [z, bottom, right], [z, bottom, left]]))


def save_contours(path, structures, space=SPACE, kind="CLOSED_PLANAR"):
    described, drawn = [], []
    for number, (name, outlines) in enumerate(structures.items(), 1):
        described.append(item(ROINumber=number, ROIName=name, ReferencedFrameOfReferenceUID=space))
        contours = [item(ContourGeometricType=kind, ContourData=decimals(each)) for each in outlines]
        drawn.append(item(ReferencedROINumber=number, ContourSequence=contours))
    tags = {"StructureSetROISequence": described, "ROIContourSequence": drawn, "RTROIObservationsSequence": []}
    _dataset(RTStructureSetStorage, Modality="RTSTRUCT", **tags).save_as(path, enforce_file_format=True)
    return path


def save_segments(path, masks):
    """A binary SEG of some named masks, which share a grid."""
    frames, groups = [], []
    for number, volume in enumerate(masks.values(), 1):
        grid = volume.grid
        for at in np.flatnonzero(volume.values.any(axis=(1, 2))):
            frames.append(volume.values[at])
            place = item(ImagePositionPatient=decimals(grid.points(np.array([at, 0, 0]))))
            which = item(ReferencedSegmentNumber=number)
            groups.append(item(PlanePositionSequence=[place], SegmentIdentificationSequence=[which]))
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=cosines(grid))],
        PixelMeasuresSequence=[item(PixelSpacing=decimals(grid.spacing[1:]))],
    )
    bits = {"BitsAllocated": 1, "BitsStored": 1, "HighBit": 0, "PixelRepresentation": 0, "NumberOfFrames": len(frames)}
    content = mr(np.array(frames), Modality="SEG", SOPClassUID=SegmentationStorage, SegmentationType="BINARY", **bits)
    content.PixelData = np.packbits(frames, bitorder="little").tobytes()
    content.SegmentSequence = [item(SegmentNumber=at, SegmentLabel=name) for at, name in enumerate(masks, 1)]
    content.SharedFunctionalGroupsSequence, content.PerFrameFunctionalGroupsSequence = [shared], groups
    content.save_as(path, enforce_file_format=True)
    return path
