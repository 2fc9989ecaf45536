"""Problems with a study that the window answers with an offer of its own."""

from segssm.errors import InputError


class StudyLocked(InputError):
    """Another window or command has the study open for writing. It still opens read-only."""


class ImageMissing(InputError):
    """A case's image is not where it was. `study.images.relink` finds it again."""


class ImageChanged(InputError):
    """A case's image is not the one its mask was drawn on. See `study.images.accept_change`."""
