from segssm.fit.run_folder import RunFolder
from segssm.fit.sources import load_source
from segssm.fit.splits import read_split
from segssm.inference.model_file import read_card
from segssm.study import Study
from tests.fit.toys import disc, write_dataset


def test_a_study_trains_round_after_round_on_approved_masks_alone(toy_train, tmp_path):
    images = write_dataset(tmp_path / "photos", 16) / "images"
    for mask in (tmp_path / "photos" / "masks").iterdir():
        mask.unlink()
    parent = None
    with Study.create(tmp_path / "study", kind="dermoscopy", classes=["mole"]) as study:
        study.add([images])
        cases = study.cases()
        study.masks.save_edit(cases[-1].id, disc(15)[1])
        for start, stop in ((0, 5), (5, 15)):
            for number in range(start, stop):
                study.masks.approve(cases[number].id, disc(number)[1])
            run = RunFolder(tmp_path / f"run{stop}")
            toy_train(
                study.folder, out=run.path, recipe="finetune" if parent else "general", init=parent
            )
            (parts,) = read_split(run.split).values()
            held_out = [c.name for c in load_source(study.folder).cases if c.part == "test"]
            assert parts["test"] == held_out and parts["val"]
            assert sum(map(len, parts.values())) == stop
            assert all(int(name[-3:]) >= start for name in parts["val"])
            assert read_card(run.model).classes == {1: "mole"}
            parent = run.model
