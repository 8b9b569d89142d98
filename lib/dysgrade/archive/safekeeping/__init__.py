"""Keep patient data out of git, spare the files that are a user's, and delete what is unused."""
