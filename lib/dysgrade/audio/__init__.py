"""Recordings as samples: decoding, spans and spectra."""
