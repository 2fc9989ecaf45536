import pytest

from segssm.errors import InputError
from tests.study.helpers import box, save_photo


def test_a_removed_case_leaves_nothing_for_the_next_one(study, tmp_path):
    study.masks.save_draft(3, box(), model="any")
    image, drafts = study.case(3).image, study.masks.folder(3)
    study.remove([3])
    assert [case.name for case in study.cases()] == ["a", "b"]
    assert image.exists() and not drafts.exists()
    (added,) = study.add([save_photo(tmp_path / "other.png", 9)]).cases
    assert study.case(added).status == "new" and study.masks.history(added) == []


@pytest.mark.parametrize("work", ["edited", "approved", "drafted over"])
def test_work_is_never_removed(study, work):
    study.masks.save_draft(2, box(), model="any")
    if work == "approved":
        study.masks.approve(2)
    else:
        study.masks.save_edit(2, box(8))
    if work == "drafted over":
        study.masks.save_draft(2, box(), model="any", replace_hand_work=True)
    with pytest.raises(InputError, match=r"b: .* skip the case"):
        study.remove([1, 2])
    assert len(study.cases()) == 3
