"""One TOML file per study, and the typed settings that they load into."""
