import numpy as np
import pytest
from hypothesis import settings

# No deadline, because the first example of a test may have to compile a kernel.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(2014)
