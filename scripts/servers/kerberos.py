"""A realm for MIT's KDC, kept wholly in one folder."""

import os
import secrets
import shutil
import subprocess
from pathlib import Path

from scripts.servers.install import Trouble

REALM = "FOOTFALL.TEST"
KEYTABS = {
    "servers.keytab": ["hdfs/localhost", "yarn/localhost", "HTTP/localhost"],
    "analyst.keytab": ["analyst"],
}
SETTINGS = """\
[libdefaults]
default_realm = {realm}
dns_lookup_kdc = false
dns_lookup_realm = false
dns_canonicalize_hostname = false
udp_preference_limit = 1

[realms]
{realm} = {{
  kdc = 127.0.0.1:{port}
  kdc_listen = 127.0.0.1:{port}
  kdc_tcp_listen = 127.0.0.1:{port}
  database_name = {folder}/principals
  key_stash_file = {folder}/stash
}}
"""


def find(name: str) -> str | None:
    return shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


def program(name: str) -> str:
    if not (found := find(name)):
        raise Trouble(f"There is no {name}. Install krb5-kdc, krb5-admin-server and krb5-user.")
    return found


def environment(folder: Path) -> dict[str, str]:
    """For the KDC and for its clients, in C or in Java."""
    settings = str(folder / "krb5.conf")
    java = f"{os.environ.get('JAVA_TOOL_OPTIONS', '')} -Djava.security.krb5.conf={settings}"
    return {"KRB5_CONFIG": settings, "KRB5_KDC_PROFILE": settings, "JAVA_TOOL_OPTIONS": java}


def make_realm(folder: Path, port: int) -> None:
    def run(name: str, *words: str) -> None:
        variables = os.environ | environment(folder)
        subprocess.run([program(name), *words], env=variables, check=True, capture_output=True)

    (folder / "krb5.conf").write_text(SETTINGS.format(realm=REALM, port=port, folder=folder))
    run("kdb5_util", "create", "-s", "-P", secrets.token_hex())
    for keytab, principals in KEYTABS.items():
        for principal in principals:
            run("kadmin.local", "add_principal", "-randkey", principal)
            run("kadmin.local", "ktadd", "-k", str(folder / keytab), principal)
