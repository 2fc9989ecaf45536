"""The commands and Python in the README and docs, run on toy data with a toy network."""

import re
import shlex
import shutil
from pathlib import Path

import PIL.Image
import pytest
import torch
import typer

from segssm.cli import app
from segssm.fit.recipe_file import load_recipe
from segssm.inference.model import Model
from segssm.inference.model_file import read_card
from tests.cli.conftest import segssm_cli  # noqa: F401
from tests.fit.toys import ToyNetwork, disc, write_dataset
from tests.improve.conftest import toy_jobs  # noqa: F401
from tests.improve.studies import disc_study, save_discs, save_red_finder
from tests.io.samples import FILES
from tests.reference.hvmunet_checkpoint import state_dict

# ruff: noqa: F811

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need the real data or SAM's weights, so their commands are only checked against the options.
NOT_RUN = ("accuracy.md", "performance.md", "assist.md")
SHORT = ("preprocessing.size=[32,32]", "batch_size=4", "min_epoch_steps=4", "epochs=3")


def blocks(*languages, pages=PAGES):
    return [
        pytest.param(page.name, text, id=f"{page.stem}-{number}")
        for page in pages
        for number, (language, text) in enumerate(
            re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
        )
        if language in languages
    ]


def save_study(path):
    """Its model is untrained, so that a few steps are sure to improve on it."""
    model = path.with_name("untrained.safetensors")
    torch.manual_seed(0)
    Model(read_card("dermoscopy"), ToyNetwork(None, 1)).save(model)
    with disc_study(path.with_name("source"), model=model) as study:
        pass
    study.folder.rename(path)


# What the examples expect to find, by name.
PROPS = {
    r"photos/": lambda path: save_discs(path, range(3)),
    r"data/[\w-]*": lambda path: write_dataset(
        path, 20, first=20 * len(list(Path().rglob("images")))
    ),
    r"organs/": lambda path: write_dataset(path, 2, labels=(1, 2, 3)),
    r"moles|my-study": save_study,
    r"(spleen|kidney)\.safetensors": lambda path: save_red_finder(path, above=140),
    r"best\.pth": lambda path: torch.save(state_dict(), path),
    r"lesion\.jpg": lambda path: PIL.Image.fromarray(disc(0)[0]).save(path),
    r"patient/DICOM": lambda path: shutil.copytree(FILES / "dicom/clean", path),
    r"spleen\.nii\.gz": lambda path: shutil.copy(FILES / "ct/labels_ras.nii.gz", path),
}


def provide(words):
    for before, word in zip(["", *words], words, strict=False):
        for pattern, make in PROPS.items():
            is_input = before not in ("--out", "create")
            if re.fullmatch(pattern, word) and is_input and not Path(word).exists():
                make(Path(word).absolute())


def check_options(words):
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    command.make_context("segssm", list(words))


@pytest.fixture
def scratch(tmp_path, monkeypatch, toy_jobs):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("segssm.inference.model_file.STARTERS", tmp_path / "starters")
    save_red_finder(tmp_path / "starters" / "dermoscopy.safetensors", above=140)


@pytest.mark.parametrize(("page", "text"), blocks("sh", ""))
def test_commands(page, text, scratch, segssm_cli, monkeypatch):
    for line in text.replace("\\\n", "").splitlines():
        program = line.partition(" ")[0]
        words = shlex.split(line, comments=True) if program.isalpha() else []
        if program == "cd":
            monkeypatch.chdir(words[1])
        elif program == "python" and words[1].endswith(".py"):
            assert (ROOT / words[1]).is_file()
        elif "segssm" in words:
            words = words[words.index("segssm") + 1 :]
            check_options(words)
            # tests/plugin/test_processes.py opens the window.
            if page in NOT_RUN or words[0] == "gui":
                continue
            provide(words)
            if {"train", "improve"} & {*words[:2]}:
                words = shlex.split(re.sub(r"--(minutes|epochs) \S+", "", shlex.join(words)))
                words += [
                    f"--set={each}" for each in (*SHORT, "minutes=null", "optimiser.rate=0.05")
                ]
            result = segssm_cli(*words)
            assert result.status == 0, f"{line}\n{result.out}{result.err}"


@pytest.mark.parametrize(
    ("page", "text"), blocks("python", pages=[each for each in PAGES if each.name not in NOT_RUN])
)
def test_python(page, text, scratch):
    provide(re.findall(r'"(.*?)"', text))
    exec(compile(text, page, "exec"), {})


@pytest.mark.parametrize(("page", "text"), blocks("yaml"))
def test_recipes(page, text, tmp_path):
    (tmp_path / "recipe.yaml").write_text(text, "utf-8")
    assert load_recipe(tmp_path / "recipe.yaml").task


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
