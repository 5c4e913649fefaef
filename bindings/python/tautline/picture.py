"""A picture as an array."""

from typing import Any

import numpy as np

from . import _native


class Picture(np.ndarray[Any, np.dtype[np.uint8]]):
    """Red, green and blue bytes, of shape (height, width, 3). A notebook shows it."""

    def png(self) -> bytes:
        """The bytes of a PNG file."""
        return _native.png(self)

    def _repr_png_(self) -> bytes | None:
        # What is worked out from a picture has its class too, and may be no picture.
        return self.png() if self.dtype == np.uint8 and self.shape[2:] == (3,) and self.size else None
