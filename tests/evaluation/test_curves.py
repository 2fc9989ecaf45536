from xml.etree import ElementTree

import pytest

from segssm.evaluation.curves import curves_svg


@pytest.mark.parametrize("epochs", [0, 1, 250])
def test_each_known_value_is_a_point_inside_the_picture(epochs):
    records = [
        {"epoch": n, "train_loss": 1 / n, "val_loss": float("nan"), "val_dice": 1.0}
        for n in range(1, epochs + 1)
    ]
    picture = ElementTree.fromstring(curves_svg(records))
    lines = [line.get("points").split() for line in picture.findall(".//{*}polyline")]
    assert sorted(map(len, lines)) == [0, epochs, epochs]
    points = [tuple(map(float, point.split(","))) for line in lines for point in line]
    assert all(0 < x < 400 and 0 < y < 260 for x, y in points)
