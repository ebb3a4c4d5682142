import re
from pathlib import Path


def example(page, containing):
    """The block of code in the manual that has these words, so that what is tested is what users copy."""
    text = (Path(__file__).parents[2] / "docs" / page).read_text()
    (found,) = (block for block in re.findall(r"^```\w*\n(.*?)^```", text, re.S | re.M) if containing in block)
    return found
