"""The default codec: a hybrid digital-analog transform code, refined by two Swin networks.

pixels -> transform -> outline (a variance per coefficient) -> skeleton (coarse values) -> bits
                                                            -> the rest -> encoder network -> analog symbols
bits + analog symbols -> buffer -> linear estimate -> decoder network -> pixels
"""
