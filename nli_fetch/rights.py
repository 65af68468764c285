"""Whether a manifest's stated rights let its scans be fetched."""

import re
from urllib.parse import urlsplit

from heocr_base.errors import RightsError
from nli_fetch.iiif import Manifest

FREE_USE = "https://www.nli.org.il/contenteditors/pages-for-terms-of-use/public-domain-free-use"
NLI_CREDIT = "From the collections of the National Library of Israel"

_OPEN = re.compile(
    r"https?://(www\.)?(creativecommons\.org/(publicdomain/(zero|mark)|licenses/by(-sa)?)"
    r"|rightsstatements\.org/(vocab|page)/(NoC-US|NKC))/\d\.\d(/[\w./-]*)?"
    r"|https?://(www\.)?creativecommons\.org/(about/(pdm|cc0)|licenses/publicdomain)/?"
)


def is_nli(manifest: Manifest, nli: str) -> bool:
    """Return whether the manifest is NLI's, even if it was given by its address."""
    addresses = [manifest.url, *manifest.rights]
    at_nli = (re.match(r"(?i)https?://([^/]*\.)?nli\.org\.il\b", address) for address in addresses)
    return any(at_nli) or (
        manifest.url.startswith(nli.rstrip("/") + "/") and bool(urlsplit(nli).path.strip("/"))
    )


def is_open(manifest: Manifest) -> bool:
    """Return whether each licence is public domain, CC0, CC BY, CC BY-SA or NLI's free use."""
    return manifest.rights == [FREE_USE] or (
        bool(manifest.rights) and all(map(_OPEN.fullmatch, manifest.rights))
    )


def stated(manifest: Manifest) -> str:
    """Return the manifest's rights and credit as one line, for messages."""
    rights = ", ".join(map(ascii, manifest.rights)) or "none stated"
    return "; ".join([rights, *manifest.credit])


def check(manifest: Manifest, *, from_nli: bool, accepted: bool) -> None:
    """Raise RightsError unless the scans may be fetched. `accepted` has no effect at NLI."""
    if from_nli and manifest.rights != [FREE_USE]:
        raise RightsError(
            f'{manifest.url} is not under NLI\'s "public domain, free use" licence '
            f"(rights: {stated(manifest)}). Choose a record that is."
        )
    if not (is_open(manifest) or accepted):
        raise RightsError(
            f"{manifest.url} does not state an open licence (rights: {stated(manifest)}). If you "
            "may use it, say so with --accept-rights, or accept_rights = true in the recipe."
        )
