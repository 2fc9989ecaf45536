"""Running both models on the held-out cases."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import PIL.Image

from segssm.evaluation.metrics import dice
from segssm.evaluation.overlays import draw_outlines, telling_slice
from segssm.evaluation.scores import trusted_part
from segssm.improve.comparison import CaseResult, Comparison
from segssm.improve.drafting import draft_for
from segssm.improve.effort import corrections_of
from segssm.improve.held_out import evidence_key, unseen_cases
from segssm.improve.kinship import kindred
from segssm.improve.outlines import OUTLINES
from segssm.improve.rounds import Round
from segssm.improve.snapshot import approved_dataset, left_out
from segssm.inference.model import Model, load_model
from segssm.io import Case, Image, read_image, read_mask
from segssm.io.atomic import atomic_write
from segssm.study import Study

_PICTURE_SIDE = 900


def score_both(study: Study, round_: Round, progress: Callable[[int, int], None]) -> Comparison:
    study.approved()
    # First, so that a change made while this runs leaves the result out of date.
    key = evidence_key(study, round_.candidate)
    plan, current, classes = round_.plan, study.models.current, study.classes
    unseen = {each.case.name: each.case for each in unseen_cases(study, round_.candidate)}
    dataset = approved_dataset(study)
    candidate = load_model(round_.candidate, device=plan.device)
    rival = load_model(current.path, device=plan.device) if current else None

    units = kindred(dataset.cases, lambda done, total: progress(done, 4 * total))
    readable = {entry.case.name for unit in units for entry in unit}
    held_out = [
        (group, entry.case)
        for group, unit in enumerate(units)
        if all(entry.case.name in unseen for entry in unit)
        for entry in unit
    ]
    results = []
    for done, (group, case) in enumerate(held_out):
        progress(len(held_out) + 3 * done, 4 * len(held_out))
        assert case.mask
        record, image = unseen[case.name], read_image(case.image, series=case.series)
        truth = read_mask(case.mask, like=image)
        new = _mask_by(candidate, image, case, classes)
        old = _mask_by(rival, image, case, classes)
        old_dice, new_dice = (
            dice(trusted_part(mask, case), trusted_part(truth, case), classes)
            for mask in (old, new)
        )
        untouched = [each.model for each in corrections_of(study, record) if each.dice == 1]
        results.append(
            CaseResult(
                case=record.id,
                name=case.name,
                group=group,
                current=old_dice if rival else None,
                candidate=new_dice,
                unchanged_from=untouched[0] if untouched else None,
                slice=_draw(round_.picture(record.id), image, case, truth, old, new),
            )
        )
    scorable = sum(case.part == "test" and case.name in readable for case in dataset.cases)
    names = {plan.name: candidate} | ({current.name: rival} if current and rival else {})
    return Comparison(
        key=key,
        current=current.name if current else None,
        candidate=plan.name,
        cases=tuple(results),
        seen=scorable - len(results),
        unreadable=len(dataset.unpaired) + len(dataset.cases) - len(readable),
        untrained=tuple(left_out(round_)),
        unknown_lineage=tuple(name for name, each in names.items() if not each.card.lineage.known),
    )


def _mask_by(
    model: Model | None, image: Image, case: Case, classes: Mapping[int, str]
) -> np.ndarray:
    """A model for photos gives a scan no draft, just as in the window."""
    if model is None or (image.is_volume and model.card.preprocessing.window is None):
        return np.zeros(image.shape, np.uint8)
    return draft_for(model, image, classes, case.slices).mask


def _draw(
    path: Path, image: Image, case: Case, truth: np.ndarray, old: np.ndarray, new: np.ndarray
) -> int | None:
    """Returns the slice shown: where the two models disagree most."""
    index = telling_slice(old, new, case.slices or range(len(truth))) if image.is_volume else None
    # Each is thinner than the one before, so that all show where they coincide.
    layers = zip((truth, old, new), OUTLINES.values(), (3, 2, 1), strict=True)
    with atomic_write(path) as temporary:
        picture = draw_outlines(image, layers, index, _PICTURE_SIDE)
        PIL.Image.fromarray(picture).save(temporary, "JPEG", quality=90, subsampling=0)
    return index
