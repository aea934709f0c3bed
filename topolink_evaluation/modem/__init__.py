"""Design, calibrate and measure the digital modem: `python -m evaluation.modem --help`."""
