import pytest

from segssm.errors import InputError, InputWarning
from segssm.io import find_images, read_dataset
from tests.io.samples import touch


@pytest.fixture
def folder(tmp_path):
    names = [f"{kind}/00{number}.png" for kind in ("images", "masks") for number in (1, 2, 3)]
    return touch(tmp_path, *names)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("case,group\n001,Müller\n002,Müller\n003,b\n", "utf-8"),
        ("case;group\r\n001;Müller\r\n002;Müller\r\n003;b\r\n", "utf-8-sig"),
        ("case;group\r\n001;Müller\r\n002;Müller\r\n003;b\r\n", "cp1252"),
        ("case\tgroup\n001\tMüller\n002\tMüller\n003\tb\n", "utf-16"),
        ("case,group\n1,Müller\n2.0,MÜLLER \n3,b\n", "utf-8"),
        ("File name,Patient ID\n001.png,Müller\n002.PNG,Müller\nimages\\003.png,b", "utf-8"),
        ('Our cases,,\n\nnote,Group,Case\n"x, y",Müller,001\n,,\n,Müller,002\n,b,003\n', "utf-8"),
        ("sep=;\ncase;group\n'001;Müller\n'002;Müller\n'003;b\n", "utf-8"),
    ],
)
def test_tables_as_spreadsheets_save_them(folder, text, encoding):
    (folder / "groups.csv").write_bytes(text.encode(encoding))
    assert [case.group for case in read_dataset(folder).cases] == ["Müller", "Müller", "b"]


def test_a_table_covers_a_part_opened_alone(tmp_path):
    touch(tmp_path, "train/images/1.jpg", "val/images/1.jpg")
    (tmp_path / "groups.csv").write_text("case,group\ntrain/images/1.jpg,a\nval/images/1.jpg,b\n")
    assert [case.group for case in find_images([tmp_path / "val/images"])] == ["b"]


def test_nnunet_cases_are_listed_without_their_channel(tmp_path):
    touch(tmp_path, "imagesTr/a_0000.nii.gz", "labelsTr/a.nii.gz")
    (tmp_path / "groups.csv").write_text("case,group\na,p\n")
    assert read_dataset(tmp_path).cases[0].group == "p"


def test_cases_left_out_are_reported(folder):
    (folder / "groups.csv").write_text("case,group\n001,a\n002,\n")
    with pytest.warns(InputWarning, match="no group for 2 images, such as 002"):
        assert [case.group for case in read_dataset(folder).cases] == ["a", None, None]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("001,a\n002,a\n", "needs a header"),
        ("case,group\n001,a\n001,b\n", "two groups, a and b"),
        ("case,group\nother,a\n", "names none of the images"),
    ],
)
def test_a_table_that_would_not_prevent_leaks_is_refused(folder, text, cause):
    (folder / "groups.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_dataset(folder)


def test_names_that_macos_respells_still_match(tmp_path):
    touch(tmp_path, "images/ba\u0308r.jpg", "masks/b\u00e4r.png")
    (tmp_path / "groups.csv").write_text("case,group\nb\u00e4r,p\n", encoding="utf-8")
    assert [case.group for case in read_dataset(tmp_path).cases] == ["p"]
