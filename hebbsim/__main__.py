"""`python -m hebbsim` is the `hebbsim` command."""

import sys

from hebbsim.cli import main

if __name__ == "__main__":
    sys.exit(main())
