"""The experiments of the SC-TDA-HARQ paper: its figures from equally trained arms, and its tables."""
