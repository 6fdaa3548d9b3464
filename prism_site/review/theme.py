"""django-unfold's settings."""

from django.templatetags.static import static
from django.urls import reverse_lazy
from django.utils.functional import lazy

_static = lazy(static, str)

_LIGHTNESS = {50: 98, 100: 95.5, 200: 91.5, 300: 85, 400: 71, 500: 55}
_LIGHTNESS |= {600: 48, 700: 38, 800: 29, 900: 21.5, 950: 16}


def _shades(hue: int, chroma: float) -> dict[str, str]:
    """One hue from light to dark, most colourful in the middle."""
    return {
        str(weight): f"oklch({light}% {chroma * min(1, (102 - light) / 45, light / 45):.3f} {hue})"
        for weight, light in _LIGHTNESS.items()
    }


UNFOLD = {
    "SITE_TITLE": "Prism",
    "SITE_HEADER": "Prism",
    "SITE_URL": None,
    "SITE_ICON": _static("prism/logo.svg"),
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": _static("prism/logo.svg")}],
    "SHOW_HISTORY": False,
    "BORDER_RADIUS": "8px",
    "COLORS": {"base": _shades(275, 0.022), "primary": _shades(280, 0.2)},
    "STYLES": [_static(f"prism/{name}.css") for name in ("base", "pages", "queue", "entity")],
    "SCRIPTS": [_static(f"prism/{name}.js") for name in ("pages", "queue")],
    "ACCOUNT": {"navigation": [{"title": "API reference", "link": reverse_lazy("api-docs")}]},
    "GLOBAL_CALLBACK": "prism_site.review.pages.navigation_context",
    "DASHBOARD_CALLBACK": "prism_site.review.pages.home_context",
}
