"""Whether a study has enough approved masks to learn from."""

from segssm.study import Study

# Photos or slices. A model that starts from nothing needs more.
FEWEST_TO_ADAPT, FEWEST_FOR_FIRST = 5, 10


def shortfall(study: Study) -> str | None:
    """What the user must still approve, as a sentence; None if training can start."""
    approved = study.approved(settle=False)
    fewest = FEWEST_TO_ADAPT if study.models.current else FEWEST_FOR_FIRST
    planes = fewest - sum(each.case.approved_slices for each in approved)
    lacking = {"train", "test"} - {each.part for each in approved}
    scans = study.kind == "ct" or any(len(each.case.shape or ()) == 3 for each in approved)
    if planes > 0:
        spread = ", from at least two scans in all" if scans and lacking else ""
        return f"Approve {counted(planes, 'more slice' if scans else 'more case')} first{spread}."
    if lacking:
        return (
            f"Approve {'slices' if scans else 'a case'} from 1 more patient or video first. "
            "One that the model has never seen must be held out, to judge it on."
        )
    return None


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
