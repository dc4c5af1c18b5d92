"""A prefix in an S3 bucket, at Amazon or any service with that API, as a store of files to pull."""

import re
import shutil
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

from graphml.errors import InputError
from scoring import addresses
from scoring.models import Pull
from scoring.sources.pulls.remote_files import FileChangedError, RemoteFile, is_data_file

SCHEME = "s3://"
CONNECT_SECONDS, READ_SECONDS = 10, 60
_GONE_OR_REPLACED = (404, 412)


class Bucket:
    """An object appears whole or not at all, so none has to settle."""

    def __init__(self, pull: Pull, secret: str) -> None:
        self._bucket, _, prefix = pull.location.removeprefix(SCHEME).partition("/")
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]{1,254}", self._bucket):
            raise InputError("A bucket's address must look like s3://BUCKET/PREFIX, with no key in it.")
        self._prefix = f"{prefix.rstrip('/')}/" if prefix else ""
        self._client = _client(pull, secret)

    def files(self) -> Iterator[RemoteFile]:
        for page in self._client.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=self._prefix):
            for each in page.get("Contents", []):
                if is_data_file(name := each["Key"].removeprefix(self._prefix)):
                    yield RemoteFile(name, each["Size"], each["ETag"], each["LastModified"], each["LastModified"])

    def copy(self, file: RemoteFile, target: Path) -> None:
        try:
            answer = self._client.get_object(Bucket=self._bucket, Key=self._prefix + file.name, IfMatch=file.version)
        except self._client.exceptions.ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] in _GONE_OR_REPLACED:
                raise FileChangedError from None
            raise
        with closing(answer["Body"]) as content, target.open("wb") as copy:
            shutil.copyfileobj(content, copy)  # which fails if the body ends short of its length


def checked_endpoint(url: str) -> SplitResult:
    try:
        address = urlsplit(url)
        usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        usable = False
    if not usable or address.username is not None or address.path.strip("/") or address.query or address.fragment:
        raise InputError("The endpoint must look like https://storage.example.com, with no key or path in it.")
    addresses.refuse_barred(str(address.hostname))
    return address


def _client(pull: Pull, secret: str) -> Any:
    import boto3
    from botocore import UNSIGNED
    from botocore.config import Config

    key_id, _, key = secret.partition(":")
    if secret and not (key_id and key and secret.isascii()):
        raise InputError("A bucket's key has two parts, as KEY_ID:SECRET.")
    # Without a key, only a pull that was set up by command uses the machine's own.
    is_anonymous = not secret and not pull.is_trusted
    config = Config(
        connect_timeout=CONNECT_SECONDS,
        read_timeout=READ_SECONDS,
        retries={"mode": "standard", "total_max_attempts": 2},
        signature_version=UNSIGNED if is_anonymous else "s3v4",
        s3={"addressing_style": "path" if pull.endpoint else "auto"},
    )
    session = boto3.Session(key_id or None, key or None, region_name=pull.region or "us-east-1")
    if not pull.endpoint:
        return session.client("s3", config=config)
    address = checked_endpoint(pull.endpoint)
    client = session.client("s3", endpoint_url=_pinned(address), config=config)
    client.meta.events.register("before-sign.s3", lambda request, **_: _name_host(request, address.netloc))
    return client


def _pinned(address: SplitResult) -> str:
    """The endpoint by the IP address that was checked. With TLS, the certificate ties the name to its server."""
    host, port = str(address.hostname), address.port or (443 if address.scheme == "https" else 80)
    if address.scheme == "https":
        addresses.allowed_ips(host, port)
        return address.geturl()
    with addresses.connect(host, port, CONNECT_SECONDS) as probe:
        ip = probe.getpeername()[0]
    return f"http://[{ip}]:{port}" if ":" in ip else f"http://{ip}:{port}"


def _name_host(request: Any, host: str) -> None:
    del request.headers["Host"]
    request.headers["Host"] = host
