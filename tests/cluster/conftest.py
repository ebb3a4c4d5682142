import socket

import pytest


@pytest.fixture(scope="package", autouse=True)
def _only_loopback():
    if [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))]:
        pytest.fail("These servers listen on every interface. `make test-cluster` runs them in a network namespace.")
