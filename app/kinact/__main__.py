"""`python -m kinact`."""

from kinact.cli.main import main

if __name__ == "__main__":
    main()
