"""Names that stay apart, even on file systems that ignore case."""


def unique_name(wanted: str, taken: set[str]) -> str:
    """`wanted`, numbered if need be. `taken` holds case-folded names, and gains this one."""
    name, number = wanted, 1
    while name.casefold() in taken:
        number += 1
        name = f"{wanted}-{number}"
    taken.add(name.casefold())
    return name
