"""`python -m bayesmdn`."""

from bayesmdn.cli import main

if __name__ == "__main__":
    main()
