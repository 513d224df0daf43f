"""Self-contained HTML pages. Templates escape everything, so users' words stay text."""

import base64
import io
from typing import TYPE_CHECKING, Any

import jinja2

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("lsrl_ppl"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: Any) -> str:
    return _templates.get_template(template).render(**values)


def embedded(figure: Figure) -> str:
    """A figure as a data URI, for an image's `src`."""
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110)
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
