"""What the receiver saw in a round, thinned out for a viewer."""

import numpy as np

from topolink.harq.receiver import Receiver
from topolink.messages import Frame
from topolink.radio.equaliser import Equalised
from topolink.rpc.v1.receiver_pb2 import RoundView
from topolink.sources import images
from topolink.sources.base import SourceInfo
from topolink.sources.images.picture import mid_grey

_SYMBOLS = 1500
_PATCHES = 128  # to a side


def draw(frame: Frame, receiver: Receiver, info: SourceInfo) -> tuple[bytes, RoundView]:
    """The picture so far as a PNG file, and what the receiver saw of the last burst."""
    assert receiver.latest
    picture = receiver.deliver()
    view = _describe(frame, receiver.latest, picture and receiver.decoded().spent)
    view.blank = not picture
    return images.encode(picture.rgb if picture else mid_grey(*info.shape)), view


def _describe(frame: Frame, heard: Equalised, spent: np.ndarray | None) -> RoundView:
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
