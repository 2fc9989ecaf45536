import os
import subprocess
import sys

SCRIPT = """
import torch
torch.set_num_threads(1)
from segssm.kernels import scan_numba, scan_reference
from tests.kernels.comparison import assert_matches_reference
from tests.kernels.test_scan import scan_inputs
assert_matches_reference(scan_numba.scan, scan_reference.scan, scan_inputs(2, 5, 7, 21, 2))
assert torch.get_num_threads() == 1
print("cached at", scan_numba.forward_kernel.__wrapped__.stats.cache_path)
"""


def test_kernels_are_right_on_a_baseline_cpu_with_nowhere_to_cache(pytestconfig, tmp_path):
    (tmp_path / "file").touch()
    environment = os.environ | {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        # Permissions do not bind root, so the only folder on offer is one that cannot be made.
        "NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache"),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
    }
    command = [sys.executable, "-c", SCRIPT]
    output = subprocess.check_output(command, cwd=pytestconfig.rootpath, env=environment, text=True)
    assert output.strip() == "cached at None"
