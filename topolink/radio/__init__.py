"""The physical layer (`phy`) and the channel."""
