"""What the receiver saw in a round, thinned out for a viewer."""

import numpy as np

from topolink.messages import Frame
from topolink.radio.pilots import Equalised
from topolink.rpc.v1.receiver_pb2 import RoundView

_SYMBOLS = 1500
_PATCHES = 128  # to a side


def describe(frame: Frame, heard: Equalised, spent: np.ndarray | None) -> RoundView:
    digital, analog = (
        part[:: len(part) // _SYMBOLS + 1] for part in np.split(heard.symbols, [frame.digital])
    )
    view = RoundView(
        round_index=frame.round_index,
        digital_symbols=digital.copy().view(np.float32),
        analog_symbols=analog.copy().view(np.float32),
        gains=abs(heard.gains),
    )
    if spent is not None:
        factor = -(-max(spent.shape) // _PATCHES)
        rows, columns = (np.arange(0, side, factor) for side in spent.shape)
        patches = np.add.reduceat(np.add.reduceat(spent, rows, 0), columns, 1)
        view.spent.extend(patches.ravel())
        view.spent_columns = patches.shape[1]
    return view
