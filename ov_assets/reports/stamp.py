"""What only the project knows of a stored page: its date, whether it is out of date, and its related pages."""

from collections.abc import Mapping

from ov_assets.reports.templating import fill

Links = Mapping[str, Mapping[str, str]]
"""Under each heading, pages by name. Their addresses are relative to the page that links to them."""


def stamped(html: str, date: str, links: Links, warning: str = "") -> str:
    """The page with these under its title. Its text is escaped, so only its own header can match."""
    return html.replace("</header>", fill("stamp.html", date=date, links=links, warning=warning) + "</header>", 1)
