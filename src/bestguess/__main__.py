"""`python -m bestguess` is the command line."""

from bestguess.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
