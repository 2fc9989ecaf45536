import pytest

import segssm
from segssm.evaluation.metrics import dice
from segssm.inference.model_file import starter_names
from segssm.samples import make_sample


@pytest.mark.parametrize("starter", starter_names())
def test_each_starter_finds_what_its_sample_shows(starter):
    image, drawn = make_sample(starter.partition("-")[0])
    assert dice(segssm.load_model(starter).predict(image).mask, drawn, [1]) > 0.8


def test_the_scan_is_saved_with_its_spleen_on_the_left(tmp_path):
    image, drawn = make_sample("ct")
    segssm.write_mask(tmp_path / "spleen.nii.gz", drawn, like=image)
    saved = segssm.read_image(tmp_path / "spleen.nii.gz")
    assert saved.spacing == pytest.approx(image.spacing) and (saved.pixels == drawn).all()
    assert drawn.any() and not drawn[..., :128].any()
