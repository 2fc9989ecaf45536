"""Recipes from YAML files and from `--set`. Needs no torch."""

import difflib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError

from segssm.errors import InputError
from segssm.fit.recipe import Recipe
from segssm.inference.card import ModelCard

_SHIPPED = Path(__file__).with_name("recipes")
_TABLES = ("classes", "labels")

Settings = dict[Any, Any]


class _Dotted(Settings):
    """A level of a dotted name, which changes one entry of a table and never replaces it."""


def recipe_names() -> list[str]:
    """The shipped recipes. credits.yaml is only there to be extended."""
    return sorted(path.stem for path in _SHIPPED.glob("*.yaml") if path.stem != "credits")


def load_recipe(
    recipe: str | Path, overrides: Iterable[str] = (), *, parent: ModelCard | None = None
) -> Recipe:
    """A shipped recipe or a file, on top of `parent` and under overrides like "loss.dice=0"."""
    settings = _read(_locate(str(recipe), Path()), ())
    if parent is not None:
        settings = _inherit(settings, parent)
    for override in overrides:
        settings = _merge(settings, _parse_override(override))
    try:
        loaded = Recipe.model_validate(settings)
    except ValidationError as error:
        problems = "; ".join(_describe(problem) for problem in error.errors())
        raise InputError(f"recipe {recipe}: {problems}") from None
    if parent and not loaded.augmentation.geometry.crop:
        # Without crops, the parent's closer look would never learn the new data.
        once = loaded.preprocessing.model_copy(update={"zoom": 1})
        return loaded.model_copy(update={"preprocessing": once})
    return loaded


def recipe_text(recipe: Recipe) -> str:
    """YAML with every setting spelt out, which `load_recipe` reads back."""
    return yaml.safe_dump(recipe.model_dump(), sort_keys=False, allow_unicode=True)


def _locate(recipe: str, folder: Path) -> Path:
    if recipe in ("credits", *recipe_names()):
        return _SHIPPED / f"{recipe}.yaml"
    if (folder / recipe).is_file():
        return (folder / recipe).resolve()
    raise InputError(f"{recipe} is neither a file nor one of {', '.join(recipe_names())}")


def _read(path: Path, extended_by: tuple[Path, ...]) -> Settings:
    if path in extended_by:
        raise InputError(f"{path} extends itself")
    settings = _parse_yaml(path.read_bytes(), str(path))
    if not isinstance(settings, dict):
        raise InputError(f"{path} is not a recipe: expected lines like 'epochs: 100'")
    if (base := settings.pop("extends", None)) is None:
        return settings
    return _merge(_read(_locate(str(base), path.parent), (*extended_by, path)), settings)


def _parse_yaml(text: str | bytes, origin: str) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise InputError(f"{origin} is not valid YAML: {' '.join(str(error).split())}") from None


def _parse_override(override: str) -> Settings:
    name, equals, text = override.partition("=")
    if not equals:
        raise InputError(f"--set {override}: expected NAME=VALUE, such as optimiser.rate=3e-4")
    keys = name.strip().split(".")
    is_text = keys[-1] in ("name", "task", "title", "credit", "terms", "reuse")
    value: Any = text if is_text and text != "null" else _parse_yaml(text, f"--set {override}")
    for key, above in reversed(list(zip(keys, ["", *keys], strict=False))):
        value = _Dotted({int(key) if above in _TABLES and key.isdecimal() else key: value})
    return value


def _merge(base: Settings, changes: Settings) -> Settings:
    merged = dict(base)
    for key, value in changes.items():
        old = base.get(key)
        # A table of labels is one value, and an empty section resets it to its defaults.
        if isinstance(old, dict) and isinstance(value, dict) and value:
            other_network = key == "network" and value.get("name") not in (None, old.get("name"))
            if not other_network and (key not in _TABLES or isinstance(value, _Dotted)):
                value = _merge(old, value)
        merged[key] = value
    if isinstance(network := merged.get("network"), dict):
        merged["network"] = {"name": "hvmunet", **network}
    return merged


def _inherit(settings: Settings, parent: ModelCard) -> Settings:
    """The weights fix the network and the scaling; the recipe may choose the rest."""
    network = parent.network.model_dump()
    asked = settings.get("network")
    if isinstance(asked, dict) and "drop_path" in asked.keys() & network.keys():
        network["drop_path"] = asked["drop_path"]
    settings = _merge({"preprocessing": parent.preprocessing.model_dump()}, settings)
    settings = _merge(settings, {"preprocessing": {"scaling": parent.preprocessing.scaling}})
    return {**settings, "network": network, "activation": parent.activation}


def _describe(problem: Any) -> str:
    keys = [str(key) for key in problem["loc"]]
    network = keys.pop(1) if keys[:1] == ["network"] and len(keys) > 1 else None
    name = ".".join(keys)
    if problem["type"] != "extra_forbidden":
        cause = problem["msg"].removeprefix("Value error, ")
        given = problem["input"]
        return f"{name}: {cause}" + ("" if isinstance(given, dict) else f" (got {given!r})")
    known = list(_setting_names(Recipe, network))
    # A right name in the wrong section is as likely as a misspelling.
    misplaced = [each for each in known if each.rpartition(".")[2] == keys[-1]]
    close = difflib.get_close_matches(name, misplaced or known, 1, 0 if misplaced else 0.6)
    return f"there is no setting {name}" + (f": did you mean {close[0]}?" if close else "")


def _setting_names(schema: Any, network: str | None, prefix: str = "") -> Iterator[str]:
    if not (isinstance(schema, type) and issubclass(schema, BaseModel)):
        for member in get_args(schema):
            yield from _setting_names(member, network, prefix)
    elif prefix != "network." or network in (None, schema.model_fields["name"].default):
        for name, field in schema.model_fields.items():
            yield prefix + name
            below = f"{prefix}{name}.NAME." if name == "sources" else f"{prefix}{name}."
            yield from _setting_names(field.annotation, network, below)
