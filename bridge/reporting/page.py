"""Renders a report as a self-contained HTML page."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Template

from bridge.core.tables import Table

_TEMPLATE_PATH = Path(__file__).with_name("page.html.j2")


@dataclass(frozen=True)
class Section:
    """A section of a report. Empty parts are omitted, and all text is escaped.

    Attributes:
        heading: The heading, which is also the image's alternative text.
        text: A paragraph. Its line breaks are preserved.
        table: A table, shown last.
        image: The content of a PNG file.
        link: A path relative to the page.
    """

    heading: str
    text: str = ""
    table: Table | None = None
    image: bytes | None = None
    link: str = ""


def render_page(title: str, sections: Sequence[Section]) -> bytes:
    """Return the HTML page as UTF-8, with its images embedded."""
    template = Template(_TEMPLATE_PATH.read_text(encoding="utf-8"), autoescape=True)
    html = template.render(title=title, sections=sections, encode_base64=lambda data: b64encode(data).decode())
    return html.encode(errors="replace")  # a name that comes from a file name may not be valid Unicode
