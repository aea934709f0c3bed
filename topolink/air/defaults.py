"""What a transmission is like unless the user says otherwise."""

SECONDS = 30.0
MIN_SNR_DB = 2.0  # on a steady path; a fading one needs about 3 dB more
MAX_SIDE = 1024
SAMPLE_RATE = 48_000
