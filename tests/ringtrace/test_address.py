import socket

import pytest

from graphml.errors import InputError
from ringtrace.address import Address, free_address


def test_a_server_on_every_interface_answers_to_this_machines_names_and_not_to_all():
    address = Address("0.0.0.0", "0.0.0.0", 8000)
    assert address.url == "http://127.0.0.1:8000/"
    assert {"127.0.0.1", socket.gethostname()} <= set(address.names()) and "*" not in address.names()


def test_a_server_answers_to_the_name_it_was_given():
    assert Address("fraud.example", "::1", 80).names() == ["fraud.example", "[::1]"]
    assert free_address("localhost", 0).ip == "127.0.0.1"


def test_an_impossible_port_is_refused():
    with pytest.raises(InputError, match="no port"):
        free_address("127.0.0.1", 70_000)


def test_an_impossible_host_is_refused():
    with pytest.raises(InputError, match="no host name"):
        free_address("127..1", 0)
