"""Draft a manifest and a study from a folder and a sheet of patients."""
