"""Prints the links in a folder's Markdown pages that lead nowhere, and fails if there are any."""

import re
import sys
from pathlib import Path


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.S | re.M)


def anchors(page: Path) -> list[str]:
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.M)
    return [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def resolves(page: Path, link: str) -> bool:
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


def main() -> int:
    broken = [
        f"{page.name}: {link} leads nowhere"
        for page in sorted(Path(sys.argv[1]).rglob("*.md"))
        for link in re.findall(r"\]\(([^):]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
        if not resolves(page, link)
    ]
    print("\n".join(broken))
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main())
