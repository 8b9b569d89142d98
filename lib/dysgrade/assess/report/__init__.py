"""An assessment as a page, tables and TextGrids."""
