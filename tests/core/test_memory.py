"""Chunks of rows reuse their memory, even where the environment asks glibc to give it back."""

import os
import platform
import subprocess
import sys

import pytest

PROGRAM = """
import resource, numpy as np, bayesmdn as bm

def faults():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(20):
        np.ones(2**17)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

on_import = faults()
bm.MDN(bm.Linear(), bm.Gaussian(1)).bind([0, 1, 2, 3], [0.1, 0.9, 2.3, 2.8])
print(on_import, faults())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other allocators are left alone")
def test_a_model_keeps_freed_memory_and_importing_does_not():
    as_on_dask = os.environ | {"MALLOC_TRIM_THRESHOLD_": "65536"}
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], env=as_on_dask)
    on_import, with_model = map(int, printed.split())
    assert with_model < on_import / 5
