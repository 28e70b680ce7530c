"""How results look in a notebook. Whatever an agent wrote stays text."""

from dataclasses import dataclass
from html import escape

# Legible on a light page and on a dark one.
_COLOURS = {"+ ": "#2e9e4f", "- ": "#d9534f", "! ": "#c98200", "? ": "#a862c9"}


def html(text: str) -> str:
    """A result's text, with additions, deletions, violations and advice each in a colour."""
    lines = []
    for line in text.split("\n"):
        colour = _COLOURS.get(line.lstrip()[:2])
        lines.append(f'<span style="color: {colour}">{escape(line)}</span>' if colour else escape(line))
    return '<pre style="white-space: pre-wrap">' + "\n".join(lines) + "</pre>"


@dataclass(frozen=True, repr=False)
class Diagram:
    """A picture of a conversation or an activity, as self-contained SVG and as Mermaid."""

    svg: str
    mermaid: str

    def __repr__(self) -> str:
        return f"<Diagram of {len(self.svg)} characters of SVG>"

    def _repr_svg_(self) -> str:
        return self.svg
