import sys

import numpy as np
import pytest

from memory.index.arrays import Vectors


@pytest.mark.parametrize("scan", [Vectors.cosines, Vectors.agreements])
def test_a_scan_gives_up_no_reference_to_none(scan):
    """Python 3.11 aborts once None has none left, which would take some thousands of recalls."""
    rows = np.eye(8, dtype=np.float32)
    vectors = Vectors.of(rows)
    assert scan(vectors, rows[3]).argmax() == 3
    before = sys.getrefcount(None)
    for _ in range(1000):
        scan(vectors, rows[3])
    assert sys.getrefcount(None) > before - 500
