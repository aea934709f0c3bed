"""The default codec: a hybrid digital-analog transform code, refined by three Swin networks.

pixels -> transform -> side information (a variance per coefficient) -> base layer (coarse values) -> bits
                    -> the rest, less what the predictor guesses -> encoder network -> analog symbols
bits + analog symbols -> buffer -> linear estimate -> decoder network -> pixels
"""
