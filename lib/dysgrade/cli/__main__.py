"""`python -m dysgrade.cli` is the command."""

import sys

from dysgrade.cli import main

if __name__ == "__main__":
    sys.exit(main())
