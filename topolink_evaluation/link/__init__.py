"""`topolink evaluate`: studies of the image link, through the real transmitter, channel and receiver.

studies (which arms) -> trial (one transfer) -> journal (resume) -> tables -> plots
"""
