"""The commands' `--source`."""

import pytest

from tests.installation import Installation
from tests.scoring import several_sources as several
from tests.scoring.files import write

pytestmark = pytest.mark.slow


def test_sources_on_the_command_line(tmp_path):
    installation = Installation(tmp_path / "home")

    def ingest(name, rows, mapping, *options):
        (tmp_path / "mapping.toml").write_text(mapping)
        path = write(tmp_path / f"{name}.csv", rows)
        return installation.run("ingest", path, "--mapping", tmp_path / "mapping.toml", *options).stdout

    ingest("orders", several.ORDERS, several.ORDERS_MAPPING)
    said = ingest("sign-ins", several.SIGN_INS, several.SIGN_INS_MAPPING)
    assert "stored 4 events" in said and "in sign-ins;" in said and "model" not in said and "twice" not in said
    said = ingest("orders", several.ORDERS, several.ORDERS_MAPPING, "--source", "orders")
    assert "transactions has the same rows" in said and "ringtrace train --promote --source orders" in said

    labels = write(tmp_path / "labels.csv", [{"id": "s2", "fraud": "1"}])
    assert "stored 1 label" in installation.run("labels", labels, "--source", "sign-ins").stdout
    refused = installation.run("train", "--source", "signins", check=False)
    assert "There is no source 'signins'. The sources are: transactions, sign-ins, orders." in refused.stderr
