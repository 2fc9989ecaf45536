"""Adopting or discarding the candidate. `study.models.adopt` restores any earlier model."""

from segssm.errors import InputError
from segssm.improve.comparison import Comparison
from segssm.improve.held_out import evidence_key
from segssm.improve.rounds import Decision, Round, exclusively, resting_round
from segssm.study import Study, StudyModel


def fresh_comparison(study: Study, round_: Round) -> Comparison | None:
    """The round's comparison, unless a model or a held-out mask has changed since."""
    comparison = round_.read(Comparison)
    if comparison and comparison.key == evidence_key(study, round_.candidate):
        return comparison
    return None


def adopt(study: Study, *, against_advice: bool = False) -> StudyModel:
    """Make the candidate the current model. No mask changes until drafts are refreshed."""
    with exclusively(study.folder):
        round_ = resting_round(study.folder)
        if (comparison := fresh_comparison(study, round_)) is None:
            raise InputError(
                f"{study.folder}: the candidate has not been compared with the current model on "
                "the held-out cases as they are now; compare them first"
            )
        if not (comparison.recommended or against_advice):
            raise InputError(f"{study.folder}: not adopted. {comparison.headline}")
        model = study.models.add(round_.candidate, name=round_.plan.name)
        study.models.adopt(model.name)
        round_.close(Decision(outcome="adopted", model=model.name))
        # The study has its own copy.
        round_.candidate.unlink()
        return model


def discard(study: Study) -> Round:
    """Give up on the candidate. Its file stays in the round's folder."""
    with exclusively(study.folder):
        round_ = resting_round(study.folder)
        round_.close(Decision(outcome="discarded"))
        return round_
