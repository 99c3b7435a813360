"""``python -m formda`` is the ``formda`` command."""

from formda.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
