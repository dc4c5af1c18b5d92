"""An admin's settings for profiles: the fields that an alert shows, and the link to the team's back office."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import quote, urlsplit

from accounts import audit
from accounts.models import User
from accounts.roles import Permission, require
from graphml.data.canonical_names import quoted
from graphml.data.profile_fields import LONGEST_FIELD_NAME, field_name
from graphml.errors import InputError
from investigations.models import ProfileDisplay
from scoring.decisions.list_values import check_entity_type

OWN_VALUE = "id"
LONGEST_TEMPLATE = 1000
MOST_KEY_FIELDS = 6

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


def save_display(actor: User | None, entity_type: str, back_office: str, key_fields: Sequence[str]) -> ProfileDisplay:
    require(actor, Permission.MANAGE_SYSTEM)
    check_entity_type(entity_type)
    fields = list(dict.fromkeys(_checked_field(each) for each in key_fields if each.strip()))
    if len(fields) > MOST_KEY_FIELDS:
        raise InputError(f"An alert shows up to {MOST_KEY_FIELDS} fields, and these are {len(fields)}.")
    values = {"back_office": _checked_template(back_office.strip()), "key_fields": fields}
    with audit.locked():
        display, _ = ProfileDisplay.objects.update_or_create(entity_type=entity_type, defaults=values)
        audit.record(actor, "profile_display.saved", display, type=entity_type, **values)
    return display


def back_office_url(template: str, own_value: str, fields: Mapping[str, str]) -> str:
    """Blank if the customer lacks a value that it needs. A masked card names nobody, and `..` would leave its path."""
    values = {**fields, OWN_VALUE: own_value}
    needed = [values.get(name, "") for name in _PLACEHOLDER.findall(template)]
    if any(not value.strip(".") or "•" in value for value in needed):
        return ""
    return _PLACEHOLDER.sub(lambda match: quote(values[match[1]], safe=""), template)


def _checked_field(written: str) -> str:
    if len(written) > LONGEST_FIELD_NAME or not field_name(written):
        raise InputError(f"{quoted(written)} is no name of a field.")
    return field_name(written)


def _checked_template(template: str) -> str:
    """No customer's value can choose the scheme or the host."""
    if not template:
        return ""
    if len(template) > LONGEST_TEMPLATE or not template.isprintable():
        raise InputError(f"The link is one line of up to {LONGEST_TEMPLATE:,} characters.")
    template = _PLACEHOLDER.sub(lambda match: f"{{{_checked_field(match[1])}}}", template)
    if re.search(r"[{}\s\\]", _PLACEHOLDER.sub("", template)):
        raise InputError("The link has a space, a backslash or a brace without its pair.")
    try:
        parts = urlsplit(template)
        is_web = parts.scheme in ("http", "https") and parts.hostname
    except ValueError:
        is_web = False
    if not is_web:
        raise InputError("The link must start with https:// or http://, and a host's name.")
    if re.search("[{@]", parts.netloc):
        raise InputError("The link's host can hold neither a field nor a password. Put fields after the first slash.")
    if not _PLACEHOLDER.search(template):
        raise InputError(f"The link names no customer. Put {{{OWN_VALUE}}}, or a field such as {{email}}, in it.")
    return template
