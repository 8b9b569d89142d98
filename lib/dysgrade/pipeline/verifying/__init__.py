"""Whether a run is identical, reproduced or different, on any processor."""
