from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import settings

# Triton crashes if it loads after software OpenGL, as each brings its own LLVM. Only tests hold
# both in one process.
with suppress(ImportError):
    import triton  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """For `-n 2 --dist loadgroup`: windows in two processes would fight over the keyboard."""
    for item in items:
        if "display" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("window"))


@pytest.fixture(scope="session")
def real_data():
    """Public images with human labels, whose terms keep them out of the repository."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return folder
