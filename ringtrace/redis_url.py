"""The address of Redis, as both Celery and the embedding cache are given it."""

from urllib.parse import parse_qsl, quote, urlencode

from graphml.errors import InputError


def with_verified_tls(url: str) -> str:
    """Make `rediss://` check the certificate and the host's name, unless it says otherwise. Celery would not."""
    if not url.lower().startswith("rediss://"):
        return url
    address, _, query = url.partition("?")
    options = dict(parse_qsl(query))
    checks = options.get("ssl_cert_reqs", "required").lower().removeprefix("cert_")
    if checks not in ("required", "optional", "none"):  # Celery reads any other word as "none"
        raise InputError("In REDIS_URL, ssl_cert_reqs must be required, optional or none.")
    options = {"ssl_check_hostname": str(checks != "none").lower(), **options, "ssl_cert_reqs": checks}
    return f"{address}?{urlencode(options, quote_via=quote)}"
