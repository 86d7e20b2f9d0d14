"""Writing numbers."""

import math

from sim.base.formats import cents, percent, signed, usd


def test_a_sign_goes_before_the_unit_and_never_on_zero():
    values = (2, -2, -1e-12, math.nan, None)
    assert list(map(signed(usd), values)) == ["+$2.00", "-$2.00", "$0", "-", "-"]
    assert signed(percent)(-0.25) == "-25%"
    assert list(map(signed(cents, 0.005, plus=""), (3, -3, -0.004))) == ["$3.00", "-$3.00", "$0.00"]
