import json

import numpy as np
import PIL.Image
import pytest

from segssm.errors import InputError, InputWarning
from segssm.fit.run_folder import RunFolder
from segssm.fit.splits import read_split
from segssm.inference.model_file import read_card
from tests.fit.toys import disc, write_dataset


def used(run):
    return {name for parts in read_split(run).values() for part in parts.values() for name in part}


def test_every_unusable_file_is_named_before_training(discs, toy_train, tmp_path):
    PIL.Image.new("L", (20, 20)).save(discs / "masks" / "doe001.png")
    (discs / "images" / "doe007.png").write_bytes(b"not a picture")
    with pytest.raises(InputError, match=r"2 of 12 .*doe001.*doe007"):
        toy_train(discs)
    status = RunFolder(tmp_path / "run").read_status()
    assert status.state == "failed" and "unusable" in status.error


def test_an_unpaired_image_is_named(discs, toy_train):
    (discs / "masks" / "doe003.png").unlink()
    with pytest.warns(InputWarning, match="without a partner.*doe003"):
        toy_train(discs)


def test_an_unknown_label_is_refused_and_the_folder_stays_usable(discs, toy_train):
    PIL.Image.fromarray(disc(5, (1, 7))[1]).save(discs / "masks" / "doe005.png")
    with pytest.raises(InputError, match=r"unknown labels 7 in .*doe005"):
        toy_train(discs, recipe="dermoscopy")
    mapped = toy_train(discs, "data.sources.discs.labels={1: 1}", recipe="dermoscopy")
    assert mapped.state == "finished"


def test_datasets_that_disagree_about_a_label_need_a_mapping(discs, toy_train, tmp_path):
    other = write_dataset(tmp_path / "other", first=50, group_size=1)
    for folder, name in ((discs, "spleen"), (other, "liver")):
        (folder / "dataset.json").write_text(json.dumps({"labels": {"0": "background", "1": name}}))
    with pytest.raises(InputError, match="label 1 is both spleen and, in other, liver"):
        toy_train([discs, other])
    toy_train([discs, other], "data.sources.other.labels={1: 6}")
    assert read_card(tmp_path / "run" / "model.safetensors").classes == {1: "spleen", 6: "liver"}


def test_an_inverted_mask_is_left_out_but_a_huge_target_is_not(discs, toy_train, tmp_path):
    PIL.Image.fromarray(1 - disc(2)[1]).save(discs / "masks" / "doe002.png")
    huge = np.ones((48, 64), np.uint8)
    huge[:8, :8] = 0
    PIL.Image.fromarray(huge).save(discs / "masks" / "doe009.png")
    with pytest.warns(InputWarning, match="look inverted.*doe002"):
        toy_train(discs)
    assert len(used(tmp_path / "run")) == 11


def test_a_resized_jpeg_of_a_test_image_is_caught(toy_train, tmp_path):
    train, test = tmp_path / "set" / "train", tmp_path / "set" / "test"
    write_dataset(train, 6), write_dataset(test, 2, first=6)
    for kind, suffix, filter in (("images", "jpg", "BICUBIC"), ("masks", "png", "NEAREST")):
        picture = PIL.Image.open(test / kind / "doe006.png")
        larger = picture.resize((256, 192), PIL.Image.Resampling[filter])
        larger.save(train / kind / f"copy.{suffix}", quality=95, subsampling=0)
    with pytest.warns(InputWarning, match="share an image.*copy.jpg"):
        toy_train(tmp_path / "set")
    assert len(used(tmp_path / "run")) == 8


def test_biohits_three_inverted_masks_are_found(real_data, toy_train):
    with pytest.warns(InputWarning) as caught:
        toy_train(real_data / "biohit", "epochs=1", "batch_size=64")
    (message,) = [str(each.message) for each in caught if "inverted" in str(each.message)]
    assert message.count("biohit") == 3 and all(n in message for n in ("266", "278", "284"))


def test_a_mapping_for_a_misspelt_dataset_is_refused(discs, toy_train):
    with pytest.raises(InputError, match="disks is none of the datasets: discs"):
        toy_train(discs, "data.sources.disks.labels={1: 2}")
