"""The recipe and the starting model that suit a study."""

from dataclasses import dataclass
from typing import NamedTuple

from segssm.errors import InputError
from segssm.fit.recipe import Recipe
from segssm.fit.recipe_file import load_recipe
from segssm.inference.model_file import read_card
from segssm.study import Study, StudyModel
from segssm.study.naming import unique_name

DEFAULT_MINUTES = 10
NETWORKS = {"hvmunet": "H-vmunet", "s5utis": "S5Utis"}
# What each kind of image takes from the recipe of its name. The tongue recipe's augmentation
# readies a model for any camera, which is more than a few minutes can teach.
_BORROWED = {
    "dermoscopy": {"augmentation"},
    "colonoscopy": {"augmentation"},
    "ct": {"augmentation", "loss"},
    "tongue": {"cleanup"},
}


@dataclass(frozen=True, kw_only=True)
class Options:
    # None trains for the recipe's own number of epochs.
    minutes: float | None = DEFAULT_MINUTES
    # A recipe's name or file, instead of the one that suits the study.
    recipe: str | None = None
    # A network to train from scratch, instead of adapting the current model.
    network: str | None = None
    device: str = "auto"
    # Changes to the recipe, such as "loss.dice=0".
    settings: tuple[str, ...] = ()


class Training(NamedTuple):
    recipe: Recipe
    parent: StudyModel | None


def plan_training(study: Study, options: Options) -> Training:
    scans = any(len(case.shape or ()) == 3 for case in study.cases() if case.is_usable)
    parent = None if options.network else study.models.current
    card = read_card(parent.path) if parent else None
    if card and scans and card.preprocessing.window is None:
        parent = card = None

    settings = [] if options.minutes is None else [f"minutes={options.minutes}"]
    # H-vmunet is the default, and naming it would drop the recipe's settings for it.
    if (
        options.network
        and options.network != load_recipe(options.recipe or "few-cases").network.name
    ):
        settings.append(f"network.name={options.network}")
    if scans and not (parent or options.recipe):
        settings.append("preprocessing.size=[256,256]")
    # Recipes that fit any image cannot mirror it, since a class may be the left of something.
    if study.kind == "tongue" and len(study.classes) == 1 and not options.recipe:
        settings.append("augmentation.geometry.flip_left_right=0.5")
    name = options.recipe or ("finetune" if parent else "few-cases")
    recipe = load_recipe(name, [*settings, *options.settings], parent=card)
    if recipe.needs_parent and not parent:
        raise InputError(f"recipe {name} adapts a model, and there is none to start from")

    changes = {
        "name": candidate_name(study),
        "task": "" if study.kind == "other" else study.kind,
        "classes": study.classes,
        # The study decides the parts, and a recipe must not draw others.
        "split": recipe.split.model_copy(update={"by": "group", "test": 0, "reuse": None}),
    }
    if not options.recipe and (kind := "ct" if scans else study.kind) in _BORROWED:
        usual = load_recipe(kind)
        skipped = {setting.partition("=")[0].partition(".")[0] for setting in options.settings}
        # Keeping the largest piece suits a tongue, but not the spots on it.
        skipped |= set() if usual.classes == study.classes else {"cleanup"}
        changes |= {key: getattr(usual, key) for key in _BORROWED[kind] - skipped}
    return Training(recipe.model_copy(update=changes), parent)


def candidate_name(study: Study) -> str:
    """Never the study's own name, which may be a patient's."""
    taken = {model.name.casefold() for model in study.models.all()}
    stem = "model" if study.kind == "other" else study.kind
    rounds = sum(name.startswith(f"{stem}-round-") for name in taken)
    return unique_name(f"{stem}-round-{rounds + 1}", taken)
