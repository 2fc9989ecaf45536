import csv
import json

import numpy as np
import PIL.Image
import pytest
import SimpleITK

from segssm.errors import InputError, InputWarning
from segssm.io import read_dataset, read_image, read_mask
from segssm.study import export_study
from tests.study.helpers import SCAN, box


def table(folder):
    with (folder / "cases.csv").open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_only_approved_masks_leave_unless_asked(study, tmp_path):
    study.masks.approve(1, box())
    study.masks.save_draft(2, box(), model="m")
    result = export_study(study, tmp_path / "out")
    assert (result.masks, result.unapproved) == (1, 1)
    assert [path.name for path in (tmp_path / "out/masks").iterdir()] == ["a.png"]
    assert np.array_equal(read_mask(tmp_path / "out/masks/a.png"), box())
    assert [(r["status"], r["pixels"], r["approved_by"]) for r in table(tmp_path / "out")] == [
        ("approved", "25", "reader"),
        ("draft", "", ""),
        ("new", "", ""),
    ]
    assert export_study(study, tmp_path / "all", unapproved=True).masks == 2


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2+3", "@SUM(A1)", '\t=A1,"x"\n毛'])
def test_text_stays_text_in_a_spreadsheet(study, tmp_path, text):
    study.set_note(1, text)
    export_study(study, tmp_path / "out", formats=["csv"])
    assert table(tmp_path / "out")[0]["note"] == f"'{text}"


def test_nothing_is_replaced_unasked_and_no_stale_mask_stays(study, tmp_path):
    study.masks.approve(1, box())
    export_study(study, tmp_path / "out")
    study.mark(1, "skipped")
    study.masks.approve(2, box())
    with pytest.raises(InputError, match="exists"):
        export_study(study, tmp_path / "out")
    export_study(study, tmp_path / "out", overwrite=True)
    assert [path.name for path in (tmp_path / "out/masks").iterdir()] == ["b.png"]
    (tmp_path / "masks").mkdir()
    with pytest.raises(InputError, match="not an export"):
        export_study(study, tmp_path, overwrite=True)


def test_cancelling_leaves_nothing(study, tmp_path):
    def cancel(done, total):
        if done == total - 1:
            raise KeyboardInterrupt

    study.masks.approve(1, box())
    with pytest.raises(KeyboardInterrupt):
        export_study(study, tmp_path / "out", progress=cancel)
    assert list((tmp_path / "out").iterdir()) == []


def test_a_missing_image_is_named_and_the_rest_exported(study, tmp_path):
    for case in (1, 2):
        study.masks.approve(case, box())
    study.case(1).image.unlink()
    result = export_study(study, tmp_path / "out")
    assert result.masks == 1
    assert "a.png" in result.problems[0]


def test_nnunet_photos_have_consecutive_grey_labels_and_folds_by_group(study, tmp_path):
    study.set_class("scar", 6)
    study.set_groups({1: "p", 3: "p"})
    for case in (1, 2, 3):
        study.masks.approve(case, box(label=6))
    (folder,) = export_study(study, tmp_path / "out", formats=["nnunet"]).paths
    assert json.loads((folder / "dataset.json").read_text()) == {
        "channel_names": {"0": "R", "1": "G", "2": "B"},
        "labels": {"background": 0, "lesion": 1, "scar": 2},
        "numTraining": 3,
        "file_ending": ".png",
    }
    with PIL.Image.open(folder / "labelsTr/a.png") as label:
        assert (label.mode, label.getextrema()) == ("L", (0, 2))
    folds = json.loads((folder / "splits_final.json").read_text())
    assert folds == [{"train": ["b"], "val": ["a", "c"]}, {"train": ["a", "c"], "val": ["b"]}]
    with pytest.warns(InputWarning, match="no group"):
        assert [case.group for case in read_dataset(folder).cases] == ["p", None, "p"]


def test_a_scans_exports_line_up_with_it_in_another_tool(ct, tmp_path):
    image = ct.images.read(1)
    mask = (image.pixels > 100).astype(np.uint8)
    ct.masks.approve(1, mask)
    export_study(ct, tmp_path / "out", formats=["masks", "csv", "nnunet"])
    source = SimpleITK.ReadImage(image.path)
    for name, expected in {
        "masks/scan.nii.gz": source > 100,
        "nnunet/labelsTr/scan.nii.gz": source > 100,
        "nnunet/imagesTr/scan_0000.nii.gz": source,
    }.items():
        placed = SimpleITK.Resample(
            SimpleITK.ReadImage(tmp_path / "out" / name),
            source,
            interpolator=SimpleITK.sitkNearestNeighbor,
        )
        assert np.array_equal(*map(SimpleITK.GetArrayFromImage, (placed, expected)))
    assert read_image(tmp_path / "out/nnunet/imagesTr/scan_0000.nii.gz").shape == SCAN
    (row,) = table(tmp_path / "out")
    assert float(row["volume_ml"]) == pytest.approx(mask.sum() * 1.2 / 1000, abs=1e-3)
