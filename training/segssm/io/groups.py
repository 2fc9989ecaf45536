"""groups.csv: the patient or video that each case comes from."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from segssm.errors import InputError
from segssm.io.formats import blaming, split_suffix
from segssm.io.layout import folded, other_stems

_CASE_COLUMN = re.compile(r"(case|image|file|frame|name|photo|scan|slice)s?(id|name|path)?|id")
_GROUP_COLUMNS = ("group", "patient", "subject", "video", "sequence", "lesion")
# What spreadsheets save.
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]
_LEADING_ZEROS = re.compile(r"^0+(?=\d+$)|(?<=\d)[.,]0+$")


class GroupTable:
    """Finds a case under its path, its file name or its stem, as a spreadsheet leaves them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._groups: dict[str, set[str]] = defaultdict(set)
        self._numbered: dict[str, set[str]] = defaultdict(set)
        self._by_stem: dict[str, set[str]] = defaultdict(set)
        # "P01" and "p01" are one patient typed twice; parting them would leak across a split.
        spellings: dict[str, str] = {}
        with blaming(path):
            for case, group in _rows(path):
                group = spellings.setdefault(_LEADING_ZEROS.sub("", folded(group)), group)
                case = folded(case).replace("\\", "/").removeprefix("./")
                stem = split_suffix(case)[0]
                self._groups[case].add(group)
                self._by_stem[stem.rpartition("/")[2]].add(group)
                self._numbered[_LEADING_ZEROS.sub("", stem)].add(group)

    def group_of(self, folders: tuple[str, ...], stem: str, suffix: str, name: str) -> str | None:
        """`folders` lead from the table to the image; `name` is the case's unique name."""
        stem = folded(stem)
        paths = [folded("/".join((*folders[n:], stem))) for n in range(len(folders) + 1)]
        exact = [path + ending for path in paths for ending in (suffix, "")]
        loose = [stem, *other_stems(stem)]
        for table, keys in (
            (self._groups, [*exact[:-1], folded(name), stem]),
            (self._by_stem, loose),
            (self._numbered, [_LEADING_ZEROS.sub("", key) for key in loose]),
            # Frames kept in a folder for each patient may be listed by that folder.
            (self._groups, [folded(folder) for folder in reversed(folders)]),
        ):
            for key in keys:
                if groups := table.get(key):
                    if len(groups) > 1:
                        listed = " and ".join(sorted(groups)[:2])
                        raise InputError(f"{self.path}: case {key} is in two groups, {listed}")
                    return next(iter(groups))
        return None


def _rows(path: Path) -> Iterator[tuple[str, str]]:
    import charset_normalizer

    text = charset_normalizer.from_path(path, threshold=1, cp_isolation=_ENCODINGS).best()
    lines = str(text or "").splitlines(keepends=True)
    # The header may follow a title, and shows which separator the spreadsheet used.
    for number, line in enumerate(lines):
        for delimiter in ",;\t|":
            header = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if columns := _columns(header):
                body = lines[number + 1 :]
                for row in csv.reader(body, delimiter=delimiter, skipinitialspace=True):
                    cells = [
                        row[n].strip().removeprefix("'") if n < len(row) else "" for n in columns
                    ]
                    if all(cells):
                        yield cells[0], cells[1]
                return
    raise InputError('it needs a header with the columns "case" and "group"')


def _columns(header: list[str]) -> tuple[int, int] | None:
    names = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header]
    cases = [n for n, name in enumerate(names) if _CASE_COLUMN.fullmatch(name)]
    cases.sort(key=lambda n: (names[n] != "case", names[n] == "id"))
    groups = [
        n
        for word in _GROUP_COLUMNS
        for n, name in enumerate(names)
        if name in (word, f"{word}s", f"{word}id", f"{word}name", f"{word}no", f"{word}number")
    ]
    return (cases[0], groups[0]) if cases and groups else None
