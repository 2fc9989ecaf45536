"""Everything that the window lists of a study, read in one go on a background thread."""

from dataclasses import dataclass

from napari_segssm.state.models import ModelChoice, starters
from segssm.errors import InputError
from segssm.study import Study, StudyCase


@dataclass(frozen=True)
class Contents:
    kind: str
    cases: list[StudyCase]
    classes: dict[int, str]
    models: list[ModelChoice]
    model: ModelChoice | None
    last_case: int | None
    # Why the current model cannot draft. A lost model must not lock the user out of their masks.
    problem: str

    @classmethod
    def read(cls, study: Study) -> Contents:
        own, current, problem = [], study.models.current, ""
        for each in study.models.all():
            try:
                own.append(ModelChoice.read(each.path, each.name))
            except InputError as error:
                if each == current:
                    problem = f"The study's model cannot be used. {error}"
        model = next((each for each in own if current and each.name == current.name), None)
        models = own + [each for each in starters() if all(each.card != one.card for one in own)]
        return cls(
            study.kind, study.cases(), study.classes, models, model, study.last_case, problem
        )
