"""The mailbox that an e-mail address delivers to."""

import re
from collections.abc import Mapping

_ALIASES = {
    "gmail.com": ("googlemail.com",),
    "icloud.com": ("me.com", "mac.com"),
    "proton.me": ("protonmail.com", "protonmail.ch", "pm.me"),
    "yandex.ru": ("ya.ru", "yandex.com", "yandex.by", "yandex.kz", "yandex.ua"),
}
_MAIN_DOMAIN = {alias: domain for domain, aliases in _ALIASES.items() for alias in aliases}
# Elsewhere, kim.lee and kimlee are two people.
_IGNORED: dict[str, Mapping[int, int | None]] = {
    "gmail.com": str.maketrans("", "", "."),
    "proton.me": str.maketrans("", "", ".-_"),
    "yandex.ru": str.maketrans("-", "."),
}
_ADDRESS = re.compile(r'"?([^@\s"]+)"?@([^@\s]+\.[^@\s]+)')
_COMMENT = re.compile(r"\([^()]*\)")
_OWN_SUBDOMAIN = re.compile(r"([^.]+)\.(fastmail\.(?:com|fm))")
_TAG_AFTER_HYPHEN = re.compile(r"yahoo\.(?:com|[a-z]{2}|com?\.[a-z]{2})|ymail\.com")


def mailbox(address: str) -> str | None:
    """The address without its tag, and without what its provider ignores. None if the text is no address."""
    match = _ADDRESS.fullmatch(_COMMENT.sub("", address).strip().lower())
    if not match:
        return None
    name, domain = match[1], _MAIN_DOMAIN.get(match[2], match[2])
    if own := _OWN_SUBDOMAIN.fullmatch(domain):
        name, domain = own[1], own[2]
    name = name.partition("+")[0] or name
    if _TAG_AFTER_HYPHEN.fullmatch(domain):
        name = name.partition("-")[0] or name
    return f"{name.translate(_IGNORED.get(domain, {})) or name}@{domain}"


def mailbox_differences(one: str, other: str) -> list[str]:
    """What sets apart two addresses of one mailbox."""
    (name, _, domain), (other_name, _, other_domain) = one.rpartition("@"), other.rpartition("@")
    tag = r"[+-].*" if _TAG_AFTER_HYPHEN.fullmatch(domain) else r"\+.*"
    differs = {
        "a tag": re.findall(tag, name) != re.findall(tag, other_name),
        "punctuation that the provider ignores": _MAIN_DOMAIN.get(domain, domain) in _IGNORED
        and re.sub(tag, "", name) != re.sub(tag, "", other_name),
        "the provider's other domain": domain != other_domain,
    }
    return [what for what, does in differs.items() if does]
