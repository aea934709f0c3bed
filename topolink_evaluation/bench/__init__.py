"""`topolink bench`: the time and peak memory of each stage and interface, beside the published Swin codec."""
