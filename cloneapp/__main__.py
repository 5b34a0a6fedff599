"""`python -m cloneapp`."""

from cloneapp.cli import main

main()
