"""File > Open Sample."""

from functools import partial

from napari_segssm.readers import KIND_KEY, LayerData, image_layer


def sample_name(kind: str) -> str:
    return f"Synthetic {'CT' if kind == 'ct' else kind}"


def _layers(kind: str) -> list[LayerData]:
    from segssm.samples import make_sample

    layer = image_layer(make_sample(kind).image, sample_name(kind))
    layer[1]["metadata"][KIND_KEY] = kind
    return [layer]


dermoscopy = partial(_layers, "dermoscopy")
colonoscopy = partial(_layers, "colonoscopy")
ct = partial(_layers, "ct")
tongue = partial(_layers, "tongue")
