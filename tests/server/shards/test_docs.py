"""The manual's page runs on the servers that scripts/with-shards starts."""

import os

from server.manual import NEEDS_SHARDS, check_page


def test_the_page_on_shards(servers):
    hosts = {f"{name.upper()}_HOST": host for name, host in servers.hosts.items()}
    environment = os.environ | hosts | {"PGHOST": servers.coordinator}
    check_page(NEEDS_SHARDS, "postgres", environment)
