"""The colours of labels, on screen and in saved masks."""

import colorsys

# Skin and mucosa are red, pink and brown, so the first labels are none of these.
_FIRST = [
    (0, 0, 0),
    (0, 230, 118),
    (0, 176, 255),
    (255, 234, 0),
    (170, 90, 255),
    (24, 255, 255),
    (178, 255, 89),
    (61, 90, 254),
    (255, 64, 255),
]
_GOLDEN_RATIO = 0.618034


def label_colour(label: int) -> tuple[int, int, int]:
    """Red, green and blue in 0…255. Background is black."""
    if label < len(_FIRST):
        return _FIRST[label]
    hue = 0.15 + 0.7 * (label * _GOLDEN_RATIO % 1)
    red, green, blue = colorsys.hsv_to_rgb(hue, (0.9, 0.55, 0.75)[label % 3], 1.0)
    return round(red * 255), round(green * 255), round(blue * 255)
