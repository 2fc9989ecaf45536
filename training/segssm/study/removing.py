"""Taking cases out of a study. Their images stay where they are."""

import shutil
from typing import TYPE_CHECKING

from segssm.errors import InputError

if TYPE_CHECKING:
    from segssm.study.study import Study

# A case with a part may have been trained on, and its patient must stay on that side.
_WORKED_ON = """
    SELECT id FROM cases WHERE part IS NOT NULL
    UNION SELECT case_id FROM approvals
    UNION SELECT case_id FROM revisions WHERE kind IN ('edited', 'restored')
"""


def remove_cases(study: Study, cases: list[int]) -> None:
    database = study.database
    with database.writing():
        with database.transaction() as connection:
            worked_on = {row[0] for row in database.rows(_WORKED_ON)}
            for case in cases:
                name = database.case_row(case)["name"]
                if case in worked_on:
                    raise InputError(
                        f"{name}: it has been corrected or approved, and such work is never "
                        "deleted; skip the case instead, which leaves it out of all results"
                    )
            keys = [(case,) for case in cases]
            connection.executemany("DELETE FROM revisions WHERE case_id = ?", keys)
            connection.executemany("DELETE FROM cases WHERE id = ?", keys)
        for case in cases:
            shutil.rmtree(study.masks.folder(case), ignore_errors=True)
        shutil.rmtree(study.cache / "thumbnails", ignore_errors=True)
