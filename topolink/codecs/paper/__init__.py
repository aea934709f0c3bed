"""The codec of SC-TDA-HARQ, and any other network with a fixed code: no bits, and whole repeats."""
