"""A new model's card and starting weights, and what they take from its parent."""

from collections.abc import Sequence

import torch

from segssm.errors import InputError
from segssm.fit.corpus import Entry
from segssm.fit.recipe import Augmentation, Recipe
from segssm.fit.samples import LABEL, SampleStore
from segssm.inference.card import DataSource, Lineage, ModelCard
from segssm.inference.cleanup import Cleanup
from segssm.inference.model import Model
from segssm.io.fingerprint import group_fingerprint
from segssm.io.reading import SOFT_TISSUE_WINDOW
from segssm.networks.base import SegmentationNetwork


def complete_recipe(
    recipe: Recipe,
    classes: dict[int, str],
    entries: Sequence[Entry],
    store: SampleStore,
    parent: ModelCard | None,
) -> Recipe:
    """Fill in what the recipe left to the data and the parent."""
    # A parent's task and clean-up say nothing about another target.
    kin = parent if parent and parent.classes == classes else None
    task = recipe.task or (kin.task if kin else "")
    cleanup = recipe.cleanup or _harmless(kin.cleanup if kin else Cleanup(), entries, store)
    window = recipe.preprocessing.window
    if any(entry.summary.is_volume for entry in entries):
        window = window or SOFT_TISSUE_WINDOW
    flips = bool(kin and kin.flips) if recipe.flips is None else recipe.flips
    name = task or recipe.network.name
    return recipe.model_copy(
        update={
            "name": recipe.name or (f"{name}-finetuned" if recipe.needs_parent else name),
            "task": task,
            "classes": classes,
            "activation": recipe.activation if len(classes) == 1 else "softmax",
            "cleanup": cleanup,
            "flips": flips,
            "augmentation": _mirroring(recipe.augmentation) if flips else recipe.augmentation,
            "preprocessing": recipe.preprocessing.model_copy(update={"window": window}),
        }
    )


def _mirroring(augmentation: Augmentation) -> Augmentation:
    """A model that will be shown mirror images must learn from them."""
    flips = {"flip_left_right": 0.5, "flip_up_down": 0.5}
    geometry = augmentation.geometry.model_copy(update=flips)
    return augmentation.model_copy(update={"geometry": geometry})


def _harmless(cleanup: Cleanup, entries: Sequence[Entry], store: SampleStore) -> Cleanup:
    """The steps of `cleanup` that leave nearly all of the masks as they were drawn."""

    def spoils(step: str, entry: Entry) -> bool:
        mask = store.read(entry.samples)[:, LABEL]
        changed = Cleanup.model_validate({step: True}).apply(mask) != mask
        return bool(changed.sum() > 0.02 * (mask > 0).sum())

    return Cleanup.model_validate(
        {
            step: wanted and sum(spoils(step, entry) for entry in entries) <= 0.02 * len(entries)
            for step, wanted in cleanup
        }
    )


def new_card(recipe: Recipe, seen: Sequence[Entry], parent: ModelCard | None) -> ModelCard:
    """`seen` are the training and validation cases."""
    data = list(parent.data) if parent else []
    for dataset in dict.fromkeys(entry.dataset for entry in seen):
        if source := recipe.data.sources.get(dataset):
            name = source.title or dataset
            data.append(DataSource(name=name, credit=source.credit, terms=source.terms))
        else:
            # A folder may be named after a patient.
            data.append(DataSource(name="local data"))
    before = parent.lineage if parent else Lineage()
    images = {entry.summary.fingerprint for entry in seen}
    groups = {group_fingerprint(entry.group) for entry in seen if entry.group}
    return ModelCard(
        name=recipe.name,
        task=recipe.task,
        network=recipe.network,
        classes=recipe.classes,
        activation=recipe.activation,
        preprocessing=recipe.preprocessing,
        cleanup=recipe.cleanup or Cleanup(),
        flips=bool(recipe.flips),
        parent=parent.name if parent else None,
        data=tuple(dict.fromkeys(data)),
        lineage=Lineage(
            known=before.known,
            images=tuple(sorted(images.union(before.images))),
            groups=tuple(sorted(groups.union(before.groups))),
        ),
        known_failures=recipe.known_failures,
    )


@torch.no_grad()
def inherit_weights(network: SegmentationNetwork, card: ModelCard, parent: Model) -> None:
    """Copy everything below the head, and the head's rows for the classes that carry over."""
    head = next(name for name, module in network.named_modules() if module is network.head)
    fresh = network.head.state_dict(prefix=f"{head}.")
    try:
        network.load_state_dict(parent.network.state_dict() | fresh)
    except RuntimeError:
        raise InputError(
            f"the weights of {parent.card.name} do not fit the changed network settings"
        ) from None
    rows = {name: row for row, name in enumerate(_names(parent.card), 1)}
    if len(card.classes) == len(parent.card.classes) == 1:
        # One object against its surroundings is a good start for any other.
        rows = {_names(card)[0]: 1}
    for key, old in parent.network.head.state_dict().items():
        new = getattr(network.head, key)
        # A sigmoid is a softmax whose background logit is zero.
        old = torch.cat([torch.zeros_like(old), old]) if len(old) == 1 else old
        if len(new) > 1:
            new[0] = old[0]
        for row, name in enumerate(_names(card), 1):
            if name in rows and len(new) > 1:
                new[row] = old[rows[name]]
            elif name in rows:
                new[0] = old[rows[name]] - old[0]


def _names(card: ModelCard) -> list[str]:
    return [card.classes[label].casefold() for label in card.labels]
