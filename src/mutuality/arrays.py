"""Names for the array types that the layers pass to each other."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
# Row numbers are unsigned, which spares compiled code a check for negative indices.
Rows: TypeAlias = NDArray[np.uint32]
# The number of each row's level, or -1 at a gap.
Codes: TypeAlias = NDArray[np.int32]
