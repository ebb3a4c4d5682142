"""A Kerberos realm of the test's own."""

import importlib.util
import os
import secrets
import subprocess
from contextlib import contextmanager

from leadhive.local.hive import write_site
from leadhive.local.processes import LOOPBACK, Service, free_port, is_listening
from tests.support import needs

REALM = "LEADHIVE.TEST"
SETTINGS = """
[libdefaults]
default_realm = {realm}
dns_lookup_kdc = false
dns_canonicalize_hostname = false
rdns = false
udp_preference_limit = 1
[realms]
{realm} = {{
  kdc = {address}
  kdc_listen = {address}
  kdc_tcp_listen = {address}
  database_name = {folder}/principals
  key_stash_file = {folder}/stash
}}
"""


@contextmanager
def _realm(folder, monkeypatch, principals):
    """Yields a keytab with the principals, and points this process and its children at the realm."""
    folder.mkdir()
    kdc, port, settings, keytab = Service("kdc", folder), free_port(), folder / "krb5.conf", folder / "all.keytab"
    settings.write_text(SETTINGS.format(realm=REALM, address=f"{LOOPBACK}:{port}", folder=folder))
    for name, value in {
        "KRB5_CONFIG": settings,
        "KRB5_KDC_PROFILE": settings,
        "KRB5CCNAME": folder / "tickets",
    }.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", f"-Djava.security.krb5.conf={settings}")
    commands = [[needs.program("kdb5_util"), "create", "-s", "-P", secrets.token_hex()]]
    for principal in principals:
        commands.append([needs.program("kadmin.local"), "addprinc", "-randkey", principal])
        commands.append([needs.program("kadmin.local"), "ktadd", "-k", keytab, principal])
    for command in commands:
        subprocess.run(command, check=True, capture_output=True)
    kdc.start([needs.program("krb5kdc"), "-n"], os.environ, folder, port)
    try:
        kdc.wait_until(lambda: is_listening(port))
        yield keytab
    finally:
        kdc.stop()


@contextmanager
def guarding(server, monkeypatch):
    """Yields the settings that put an embedded Hive behind Kerberos, and a function that gets `growth` a ticket."""
    if not importlib.util.find_spec("kerberos"):
        needs.unavailable("the Python package kerberos is not installed")
    (server.folder / "conf").mkdir(parents=True)
    write_site(server.folder / "conf" / "core-site.xml", {"hadoop.security.authentication": "kerberos"})
    with _realm(server.folder / "realm", monkeypatch, ["hive/localhost", "growth"]) as keytab:
        settings = {
            "hive.server2.authentication": "KERBEROS",
            "hive.server2.authentication.kerberos.principal": f"hive/localhost@{REALM}",
            "hive.server2.authentication.kerberos.keytab": str(keytab),
        }
        yield settings, lambda: subprocess.run([needs.program("kinit"), "-kt", keytab, "growth"], check=True)
