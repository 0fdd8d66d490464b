import ast
import gc
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from hdrboard_scoring import npy
from hdrboard_scoring.dataset import Dataset
from hdrboard_scoring.prepared import prepare_truth


def test_threads_never_spoil_each_others_headers(data, tmp_path):
    """Python 3.11.7 fails a parse if another thread parses while it collects garbage."""
    dataset = Dataset(data.validation.path)
    prepared = prepare_truth(dataset, tmp_path)

    def read(depth):
        if depth:
            return read(depth - 1)
        npy._parse_header.cache_clear()
        return dataset.exposures("0000")[1], prepared.truth("0001").image.codes

    def let_others_run(*_):
        if sys._getframe(1).f_code is ast.parse.__code__:
            time.sleep(1e-4)

    thresholds = gc.get_threshold()
    gc.callbacks.append(let_others_run)
    gc.set_threshold(1, 10**6)
    try:
        with ThreadPoolExecutor(4) as pool:
            outcomes = list(pool.map(read, [0, 1, 2, 3] * 10))
    finally:
        gc.set_threshold(*thresholds)
        gc.callbacks.remove(let_others_run)
    for exposure, codes in outcomes:
        assert exposure == 0
        np.testing.assert_array_equal(codes, data.validation.examples["0001"].truth.codes)
