"""Accessibility checks for pages in a browser."""

from axe_playwright_python.sync_playwright import Axe

PHONE_VIEWPORT = {"width": 390, "height": 800}


def check_accessible(page):
    """Assert that axe finds no violation in either theme, and that the page fits a phone."""
    for color_scheme in "dark", "light":
        page.emulate_media(color_scheme=color_scheme)
        violations = Axe().run(page).response["violations"]
        assert [(violation["id"], violation["nodes"][0]["html"]) for violation in violations] == []
    original_viewport = page.viewport_size
    page.set_viewport_size(PHONE_VIEWPORT)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE_VIEWPORT["width"]
    page.set_viewport_size(original_viewport)
