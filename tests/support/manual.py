"""Takes examples out of the manual, so that tests run them as they stand there."""

import re

from support.programs import ROOT


def blocks(page, language):
    """The fenced examples in one language on a page of the manual."""
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```$", text, re.M | re.S)


def block(page, language, containing=""):
    return next(text for text in blocks(page, language) if containing in text)
