"""A model's drafts in a study's own labels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from segssm.ahead import map_ahead
from segssm.errors import InputError
from segssm.improve.ordering import lacks_draft
from segssm.inference.draft import Draft
from segssm.inference.model import Model, load_model
from segssm.io import Image
from segssm.study import Study
from segssm.study.labels import match_labels


@dataclass
class Refreshed:
    drafts: int = 0
    # One line for each case that could not be drafted.
    problems: list[str] = field(default_factory=list)


def draft_for(
    model: Model, image: Image, classes: Mapping[int, str], slices: Sequence[int] | None = None
) -> Draft:
    draft, labels = model.predict(image, slices=slices), match_labels(model.card.classes, classes)
    return replace(draft, labels=tuple(labels[label] for label in draft.labels))


def refresh_drafts(
    study: Study,
    *,
    new: bool = False,
    device: str = "auto",
    progress: Callable[[int, int], None] | None = None,
) -> Refreshed:
    """Replace other models' untouched drafts with the current model's, and nothing else.

    `new` also drafts the cases that have no mask yet.
    """
    if (current := study.models.current) is None:
        raise InputError(f"{study.folder}: the study has no model yet")
    cases = [c.id for c in study.cases() if lacks_draft(c, current.name) and (new or c.revision)]
    result = Refreshed()
    if not cases:
        return result
    model, classes = load_model(current.path, device=device), study.classes
    for done, future in enumerate(map_ahead(study.images.read, cases)):
        if progress:
            progress(done, len(cases))
        try:
            draft = draft_for(model, future.result(), classes)
        except InputError as error:
            result.problems.append(str(error))
            continue
        study.masks.save_draft(
            cases[done], draft.mask, model=current.name, uncertainty=draft.uncertainty
        )
        result.drafts += 1
    return result
