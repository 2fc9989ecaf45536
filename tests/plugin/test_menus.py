"""napari's File menu, in the window that `segssm gui` opens."""

import shutil

import pytest

from tests.plugin.samples import save_photos


@pytest.mark.parametrize(("kind", "starter"), [("tongue", "tongue"), ("ct", "ct-spleen")])
def test_a_sample_is_segmented_by_its_own_starter_after_the_open_case_is_saved(
    by_hand, starters, photo_model, scan_model, kind, starter
):
    user, study = by_hand, by_hand.study
    for name in ("dermoscopy", starter):
        shutil.copy(scan_model if "ct" in name else photo_model, starters / f"{name}.safetensors")
    user.stroke((30, 30))
    user.viewer.open_sample("napari-segssm", kind)
    user.wait(lambda: getattr(user.session, "name", "").startswith("Synthetic"))
    user.wait_for_case()
    assert user.session.model.path.stem == starter and user.mask.any()
    assert list(user.viewer.layers) == user.view.layers
    user.open(study.folder)
    assert user.mask[30, 30] == 1


def test_an_opened_file_never_covers_the_case_that_would_be_approved(by_hand, tmp_path):
    user = by_hand
    with user.answering("Cancel") as asked:
        user.viewer.open(save_photos(tmp_path / "other", 1) / "case1.png")
    assert asked[0].startswith("Add to") and list(user.viewer.layers) == user.view.layers
    user.stroke((30, 30))
    assert user.mask[30, 30] == 1
