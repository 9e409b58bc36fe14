"""What an analysis returns, and the error it raises for a mistake in the user's files."""

from restudy.errors import StudyError
from restudy.result import Check, Figure, Result, Table

__all__ = ["Check", "Figure", "Result", "StudyError", "Table"]
