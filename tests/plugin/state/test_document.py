import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from napari_segssm.state import document as module
from napari_segssm.state.document import Document
from segssm.io import Image

SHAPE = (3, 6, 7)


def scan():
    return Document(Image(np.zeros(SHAPE, np.int16), affine=np.eye(4)))


@given(st.lists(st.sampled_from(["paint", "edit", "draft", "undo", "redo"]), max_size=25))
def test_undo_and_redo_walk_through_every_state(actions):
    document, random = scan(), np.random.default_rng(0)
    states, place = [document.mask.copy()], 0
    for action in actions:
        if action in ("undo", "redo"):
            getattr(document, action)()
            place = np.clip(place + (1 if action == "redo" else -1), 0, len(states) - 1)
        else:
            mask = document.mask.copy()
            mask[tuple(random.integers(SHAPE))] += 1
            if action == "paint":
                document.mask[...] = mask
                document.touch()
                document.settle()
            elif action == "edit":
                document.edit(mask)
            else:
                document.take_draft(dict(enumerate(mask)), "model", document.slices)
            states, place = [*states[: place + 1], mask], place + 1
        assert np.array_equal(document.mask, states[place])


def test_hand_work_is_tracked_by_slice_and_undone_with_the_pixels():
    document = scan()
    document.take_draft(dict(enumerate(np.ones(SHAPE, np.uint8))), "model", document.slices)
    assert document.untouched
    document.mask[1, 0, 0] = 0
    document.settle()
    assert document.protected == {1} and document.origin.model == "model"
    document.undo()
    # A new draft would wipe out what Redo can still bring back.
    assert not document.protected and not document.untouched


def test_history_is_bounded_by_memory(monkeypatch):
    monkeypatch.setattr(module, "UNDO_BYTES", 2 * np.prod(SHAPE))
    document = scan()
    for label in range(1, 6):
        document.edit(np.full(SHAPE, label, np.uint8))
    for _ in range(5):
        document.undo()
    assert (document.mask == 3).all()
