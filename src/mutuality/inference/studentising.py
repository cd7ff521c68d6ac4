"""The spread that chance gives a correlation, if the cells of a map are not white noise.

A rearranged target no longer swells in the rows where the cells do, and is rougher than a slow
one was. So it would match them less often than the true one. Dividing each correlation by its own
spread evens that out (DiCiccio and Romano, 2017).
"""

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from scipy import fft, ndimage

from mutuality.arrays import Floats
from mutuality.inference.panels import Panel, Singles

Drift: TypeAlias = Literal["seen", "possible"] | None  # that could follow the target

_SAMPLE = 512  # cells, which stand for all
_STEEPEST = 4.0  # a random walk's power at the slowest frequency, over that at the next
_FAINT = 0.5  # of white noise: about the power of a drift that goes unseen
_TINY = 1e-12


class Noise(NamedTuple):
    """Of each function of the cells, relative to white noise."""

    sizes: Singles  # (function, row)
    power: Singles | None  # (function, frequency along the rows)

    @classmethod
    def of(cls, panel: Panel, drift: Drift) -> "Noise | None":
        """None where permuting is exact."""
        varying = np.flatnonzero(panel.vary())
        if not len(varying) or (panel.condition.is_stratified and not drift):
            return None
        sample = varying[:: 1 + len(varying) // _SAMPLE]
        cells, target = panel.cells[:, sample], panel.target.values
        variances = np.square(cells).sum(axis=1) / panel.present[sample].sum(axis=0).clip(1)
        power = _relative(_spectra(cells, target, drift)) if drift else None
        return cls(np.sqrt(_relative(variances)), power)

    def studentised(self, targets: Singles, function: int) -> Singles:
        """Functions of the target, each over the spread of its correlation with that of a cell."""
        weighted = targets * self.sizes[function]
        if self.power is None:
            variances = np.square(weighted).sum(axis=-1)
        else:
            variances = np.square(fft.dct(weighted, norm="ortho")) @ self.power[function]
        return np.asarray(targets / np.sqrt(variances.clip(_TINY))[..., None])


def _spectra(cells: Singles, target: Floats, drift: Drift) -> Floats:
    """An effect adds power at the target's frequencies, and fitting it removes a drift's too.

    So power counts only as far as the residuals at the next frequencies bear it out.
    """
    whole, left = (
        np.square(fft.dct(one, norm="ortho")).mean(axis=1)
        for one in (cells, cells - cells @ target.T @ target)
    )
    near = ndimage.maximum_filter1d(left, 3)
    if drift == "seen":
        return np.asarray(np.minimum(whole, _STEEPEST * near))
    # It is white but for a trace, of which a few cells are poor evidence.
    white = left.mean(axis=1, keepdims=True)
    belief = 1 / (1 + left.var(axis=1, keepdims=True) / ((_FAINT * white) ** 2 + _TINY))
    return np.asarray(whole.clip(white, white + _STEEPEST * belief * (near - white).clip(0)))


def _relative(values: Floats) -> Singles:
    values = values + _TINY
    return np.asarray(values / values.mean(axis=1, keepdims=True), np.float32)
