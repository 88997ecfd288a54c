"""The experiments of the EviNAM paper. Run them as ``python -m benchmarks.paper``."""
