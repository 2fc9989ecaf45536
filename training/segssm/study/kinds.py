"""The kinds of image that a study can hold, and the model that each starts with."""

from collections.abc import Iterable

# Each kind of image, and the class that it usually has.
KINDS = {
    "dermoscopy": "lesion",
    "colonoscopy": "polyp",
    "ct": "spleen",
    "tongue": "tongue",
    "other": "object",
}


def starter_for(kind: str, classes: Iterable[str]) -> str | None:
    """The built-in model for a study: "ct-spleen" for "ct", but only if a class is the spleen.

    Otherwise its spleens would be offered as drafts of the liver.
    """
    from segssm.inference.model_file import starter_names

    fitting = {kind, *(f"{kind}-{name.casefold()}" for name in classes)}
    return next((name for name in starter_names() if name in fitting), None)
