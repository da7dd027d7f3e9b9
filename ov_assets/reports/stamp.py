"""What only the project knows of a stored page: its date, whether it is out of date, and its related pages."""

import re
from collections.abc import Mapping

from ov_assets.reports.templating import fill

Links = Mapping[str, Mapping[str, str]]
"""Under each heading, pages by name. Their addresses are relative to the page that links to them."""
_END_OF_HEADER = re.compile(r'(<p class="banner" role="alert">.*</p>\s*)?</header>')


def stamped(html: str, date: str, links: Links, warning: str = "") -> str:
    """The page with these under its title. Its text is escaped, so only its own header can match."""
    return with_warning(html.replace("</header>", fill("stamp.html", date=date, links=links) + "</header>", 1), warning)


def with_warning(html: str, warning: str) -> str:
    """The page with this warning in place of any earlier one."""
    banner = fill("warning.html", warning=warning) if warning else ""
    return _END_OF_HEADER.sub(lambda _: f"{banner}</header>", html, count=1)


def with_data_version(html: str, digest: str) -> str:
    """The page with a record of the data behind its numbers."""
    return html.replace("</head>", f'<meta name="data-version" content="{digest}">\n</head>', 1)


def data_version_of(html: str) -> str:
    found = re.search(r'<meta name="data-version" content="([^"]*)">', html)
    return found[1] if found else ""
