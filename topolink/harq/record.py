"""A round's record, with its verdict in words."""

from topolink.messages import Feedback, Frame, Round


def record(frame: Frame, channel_uses: int, feedback: Feedback, target_psnr: float | None) -> Round:
    return Round(
        index=frame.round_index,
        ack=feedback.ack,
        reason=_reason(frame, feedback, target_psnr),
        channel_uses=channel_uses,
        pilots=channel_uses - frame.digital - frame.analog,
        digital=frame.digital,
        analog=frame.analog,
        measured_snr_db=feedback.snr_db,
        estimate=feedback.estimate,
        failing_tiles=feedback.failing_tiles,
        preview=feedback.preview,
    )


def _reason(frame: Frame, feedback: Feedback, target_psnr: float | None) -> str:
    if feedback.missed:
        return "its header was not heard"
    if not frame.digital + frame.analog:
        return f"pilots measure {feedback.snr_db:.1f} dB"
    if not feedback.bits_decoded:
        return "the bits failed their CRC" + ", so only a preview arrived" * feedback.preview
    if feedback.estimate is None:
        arrived = "a copy" if frame.analog else "the bits"
        return "all that was planned has arrived" if feedback.ack else f"{arrived} arrived; more follows"
    estimate, count = feedback.estimate, len(feedback.failing_tiles)
    bound = "at least" if estimate.low_db < estimate.psnr_db else "judged"
    reason = f"{bound} {estimate.low_db:.2f} dB, which meets {target_psnr:.4g}"
    if estimate.low_db < (target_psnr or 0):
        reason = f"may be {estimate.low_db:.2f} dB, short of {target_psnr:.4g}"
    return reason + f"; features may be lost in {count:,} {'tiles' if count > 1 else 'tile'}" * (count > 0)
