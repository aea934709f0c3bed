"""The default codec: a hybrid digital-analog transform code, refined by two Swin networks.

pixels -> transform -> side information (a variance per coefficient) -> base layer (coarse values) -> bits
                                                            -> the rest -> encoder network -> analog symbols
bits + analog symbols -> buffer -> linear estimate -> decoder network -> pixels
"""
