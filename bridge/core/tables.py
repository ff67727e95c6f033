"""Results as text: tables, and shares with confidence intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

_MAX_PADDED_WIDTH = 40  # a longer cell does not widen its column
_LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[*"}  # after a line break they would be its options
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


class TextResult:
    """The base class of results that have a text form. IPython and notebooks show that instead of the `repr`."""

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(str(self))}</pre>'


@dataclass(frozen=True)
class Table(TextResult):
    """A table of results. `str` gives Markdown, with columns aligned for a terminal."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    def __str__(self) -> str:
        text_rows = [[str(cell).replace("|", "\\|") for cell in row] for row in [self.header, *self.rows]]
        widths = [min(max(map(len, column)), _MAX_PADDED_WIDTH) for column in zip(*text_rows, strict=True)]
        text_rows.insert(1, ["-" * width for width in widths])
        return "\n".join("| " + " | ".join(map(str.ljust, row, widths, strict=True)) + " |" for row in text_rows)

    def _repr_html_(self) -> str:
        rows = (
            "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in row) + "</tr>"
            for tag, row in [("th", self.header), *(("td", row) for row in self.rows)]
        )
        return f"<table>{''.join(rows)}</table>"

    def format_latex(self) -> str:
        """Return a LaTeX `tabular` environment that needs no package. The cells stay text."""
        header, *rows = (
            " & ".join(str(cell).translate(_LATEX_ESCAPES) for cell in row) + r" \\"
            for row in [self.header, *self.rows]
        )
        columns = "l" + "r" * (len(self.header) - 1)
        return "\n".join(
            [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", ""]
        )


def format_share(mean: float, low: float, high: float) -> str:
    """Return a share as a percentage, followed by its confidence interval from `low` to `high` if that is finite."""
    if high - low < math.inf:
        return f"{mean:.1%} ({max(low, 0):.1%} to {min(high, 1):.1%})"
    return f"{mean:.1%}"
