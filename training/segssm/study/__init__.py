"""Cases, mask revisions and review state. Needs no torch."""

from segssm.study.database import is_study
from segssm.study.dataset import training_dataset
from segssm.study.errors import ImageChanged, ImageMissing, StudyLocked
from segssm.study.export import export_study
from segssm.study.groups import groups_from_folders, groups_from_pattern, groups_from_table
from segssm.study.kinds import KINDS, starter_for
from segssm.study.recent import recent_studies, remember_study
from segssm.study.records import STATUSES, TO_DO, Revision, Status, StudyCase, StudyModel
from segssm.study.study import Study

__all__ = [
    "KINDS",
    "STATUSES",
    "TO_DO",
    "ImageChanged",
    "ImageMissing",
    "Revision",
    "Status",
    "Study",
    "StudyCase",
    "StudyLocked",
    "StudyModel",
    "export_study",
    "groups_from_folders",
    "groups_from_pattern",
    "groups_from_table",
    "is_study",
    "recent_studies",
    "remember_study",
    "starter_for",
    "training_dataset",
]
