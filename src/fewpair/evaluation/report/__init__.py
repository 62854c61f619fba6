"""`evaluate --report`: one HTML page that needs no other file. See docs/report.md."""

from fewpair.evaluation.report.page import TITLES, Page

__all__ = ["TITLES", "Page"]
