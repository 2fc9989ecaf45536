import pytest

from segssm.errors import InputError
from segssm.inference.card import Lineage
from segssm.io.fingerprint import image_fingerprint
from tests.models import save_tiny_model, tiny_model
from tests.study.helpers import box


def test_models_are_copied_in_and_any_can_be_adopted_again(study, tmp_path):
    source = save_tiny_model(tmp_path / "one.safetensors")
    first = study.models.add(source)
    assert study.models.add(source) == first
    assert first.path.read_bytes() == source.read_bytes()
    second = study.models.add(save_tiny_model(source, {1: "scar"}))
    assert (first.name, second.name, study.models.current) == ("tiny", "tiny-2", None)
    for name in ("tiny", "tiny-2", "tiny-2", "tiny"):
        study.models.adopt(name)
    assert study.models.current == first
    assert [each.model for each in study.models.history()] == ["tiny", "tiny-2", "tiny"]
    with pytest.raises(InputError, match="tiny-2"):
        study.models.adopt("other")


def test_a_model_trained_elsewhere_takes_its_cases_out_of_the_held_out_part(study, tmp_path):
    for case in (1, 2, 3):
        study.masks.approve(case, box())
    (held_out,) = [each.case.id for each in study.approved() if each.part == "test"]
    model, seen = tiny_model(), image_fingerprint(study.images.read(held_out))
    model.card = model.card.model_copy(update={"lineage": Lineage(images=(seen,))})
    model.save(tmp_path / "back.safetensors")
    study.models.add(tmp_path / "back.safetensors")
    assert "test" not in {each.part for each in study.approved()}
