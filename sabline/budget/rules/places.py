"""Rules on addresses, URLs and paths.

The tool will parse the value again, with a parser that we do not know. So these rules pass only the plain forms on
which parsers agree (decisions/plain-forms-only.md).
"""

from __future__ import annotations

import ipaddress
import os
import re
import unicodedata
from collections.abc import Sequence
from email.utils import getaddresses
from typing import Any
from urllib.parse import urlsplit

from sabline.budget.data import quoted
from sabline.budget.model import Clause
from sabline.budget.rules.base import TEXT, Evidence, Objection, Rule, either

_LONGEST_ADDRESS = 254
_LONGEST_PATH = 4096
_HOST = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
# RFC 5322's dot-atom, less `%` and `!`, which some mail servers read as a route to another domain.
_ATOM = r"[A-Za-z0-9#$&'*+/=?^_`{|}~\x80-\U0010ffff-]+"
_LOCAL_PART = re.compile(rf"{_ATOM}(\.{_ATOM})*")
_AUTHORITY = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[^:@\[\]]+)(:[0-9]{1,5})?")
_READ_ANOTHER_WAY = re.compile(r"^[~$\\]|^[A-Za-z][A-Za-z0-9+.-]*:[/\\]|\.\.\\|\\\.\.")


def host_name(text: str) -> str | None:
    """The one spelling of a host, in lower-case ASCII, or None if `text` is not plainly a host."""
    if text.startswith("[") and text.endswith("]"):
        try:
            return f"[{ipaddress.IPv6Address(text[1:-1])}]"
        except ValueError:
            return None
    if text.isascii():
        return text.lower() if _HOST.fullmatch(text.lower()) else None
    if not unicodedata.is_normalized("NFKC", text):
        return None
    import idna

    try:
        return host_name(".".join(idna.alabel(label).decode() for label in text.lower().split(".")))
    except (idna.IDNAError, ValueError):
        return None


def _mail_domain(address: str) -> str | None:
    local, _, domain = address.rpartition("@")
    plain = (
        len(address) <= _LONGEST_ADDRESS
        and address.isprintable()
        and _LOCAL_PART.fullmatch(local)
        and unicodedata.is_normalized("NFKC", local)
        and "=?" not in local  # An encoded word, which can hide a second `@`.
        and getaddresses([address]) == [("", address)]
    )
    return host_name(domain) if plain else None


def _url_host(url: str) -> str | None:
    if not url.isprintable() or " " in url or "\\" in url:
        return None
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    authority = _AUTHORITY.fullmatch(parts.netloc)
    return host_name(authority[1]) if authority and parts.scheme in ("http", "https") else None


class EmailDomain(Rule):
    key = "email_domain"
    types = TEXT

    def __init__(self, clause: Clause, domains: Sequence[str]) -> None:
        """Raises ValueError with the cause."""
        super().__init__(clause)
        self.domains = tuple(_checked_host(domain, domain, "corp.example") for domain in domains)

    def item_objection(self, item: Any, evidence: Evidence) -> Objection | None:
        domain = _mail_domain(item) if isinstance(item, str) else None
        if domain is None:
            return self._object("is not one bare e-mail address", item, advice="give each address alone, with no name")
        if domain not in self.domains:
            return self._object(f"is not at {either(self.domains)}", item, f"add {domain} to `email_domain`")
        return None

    def describe(self) -> str:
        return f"is a bare address at {either(self.domains)}"

    def implies(self, other: Rule) -> bool:
        return isinstance(other, EmailDomain) and set(self.domains) <= set(other.domains)


class UrlHost(Rule):
    key = "url_host"
    types = TEXT

    def __init__(self, clause: Clause, hosts: Sequence[str]) -> None:
        """Raises ValueError with the cause."""
        super().__init__(clause)
        example = 'corp.example or "*.corp.example"'
        self.hosts = tuple(
            "*." * host.startswith("*.") + _checked_host(host.removeprefix("*."), host, example) for host in hosts
        )

    def item_objection(self, item: Any, evidence: Evidence) -> Objection | None:
        host = _url_host(item) if isinstance(item, str) else None
        if host is None:
            return self._object("is not a plain http(s) URL without a user part", item)
        if not self._admits(host):
            return self._object(f"is not at {either(self.hosts)}", item, f"add {quoted(host)} to `url_host`")
        return None

    def describe(self) -> str:
        return f"is an http(s) URL at {either(self.hosts)}"

    def implies(self, other: Rule) -> bool:
        return isinstance(other, UrlHost) and all(map(other._admits, self.hosts))

    def _admits(self, host: str) -> bool:
        return any(host.endswith(mine[1:]) if mine.startswith("*.") else host == mine for mine in self.hosts)


def _checked_host(text: str, given: str, example: str) -> str:
    host = host_name(text)
    if host is None:
        raise ValueError(f"{quoted(given)} is not a host's name alone, such as {example}")
    return host


class Under(Rule):
    key = "under"
    types = TEXT
    reads_only_the_value = False

    def __init__(self, clause: Clause, folders: Sequence[str], base: str, working_folder: str | None) -> None:
        """Raises ValueError with the cause. Links in a folder are resolved now, so that no tool can move it later."""
        super().__init__(clause)
        for folder in folders:
            if not folder or "*" in folder or not folder.isprintable():
                raise ValueError(f"{quoted(folder)} is not a folder, such as ./out; all that is below it is included")
        self._working_folder = working_folder or ""
        self.written = tuple(folders)
        self.folders = tuple(os.path.realpath(os.path.join(base, os.path.expanduser(each))) for each in folders)

    def item_objection(self, item: Any, evidence: Evidence) -> Objection | None:
        if not isinstance(item, str) or not item or len(item) > _LONGEST_PATH:
            return self._object("is not a path", item)
        if item != item.strip() or re.search("[\0-\x1f\x7f]", item) or _READ_ANOTHER_WAY.search(item):
            return self._object(
                "is a path that tools read in different ways", item, advice="write the path out plainly"
            )
        try:
            # The system follows a link before the `..` after it; many tools cancel the `..` first.
            joined = os.path.join(self._working_folder, item)
            readings = {os.path.realpath(joined), os.path.realpath(os.path.abspath(joined))}
            outside = [path for path in sorted(readings) if not self._holds(os.path.realpath(path))]
        except (OSError, ValueError):
            return self._object("is a path that cannot be resolved", item)
        if outside:
            return self._object(f"is not under {either(self.written)}", item, "add its folder to `under`")
        return None

    def describe(self) -> str:
        return f"is a path under {either(self.written)}"

    def implies(self, other: Rule) -> bool:
        return isinstance(other, Under) and all(map(other._holds, self.folders))

    def _holds(self, path: str) -> bool:
        return any(path == folder or path.startswith(os.path.join(folder, "")) for folder in self.folders)
