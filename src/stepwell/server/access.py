"""Who may ask: hosts, origins, bearer tokens and the browser's cookie."""

import hmac
import ipaddress
import re
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import cookie_parser

from stepwell.server.bodies import RefusedRequestError
from stepwell.server.site import Setting, Site

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^:\[\]]+))(?::[0-9]{1,5})?")


class Access:
    def __init__(self, setting: Setting) -> None:
        origins = [urlsplit(origin.lower()) for origin in setting.origins]
        # Cookies know no ports, so two servers on one machine would overwrite each other's.
        self.cookie_name = f"stepwell_{origins[0].port or 80}"
        self._sites = setting.sites
        self._login_code: str | None = setting.login_code
        self._names = {"localhost", *(origin.hostname for origin in origins)}
        self._origins = {_without_default_port(f"{origin.scheme}://{origin.netloc}") for origin in origins}

    def refuse_foreigners(self, headers: Headers) -> None:
        """A page of another site can send requests here, and can have its own name resolve to this machine."""
        hosts = [host.lower() for host in headers.getlist("host")]
        match = _HOST.fullmatch(hosts[0]) if len(hosts) == 1 else None
        if match is None or not (match[2] in self._names or _is_address(match[1] or match[2])):
            raise RefusedRequestError(403, "this server is not known by that Host. Set publicUrl in stepwell.yaml.")
        allowed = self._origins | {f"http://{hosts[0]}", f"https://{hosts[0]}"}
        if any(origin.lower() not in allowed for origin in headers.getlist("origin")):
            raise RefusedRequestError(403, "pages of that Origin may not call this server.")

    def sites_opened_by(self, headers: Headers) -> list[Site]:
        has_token = headers.get("authorization", "").partition(" ")[0].lower() == "bearer"
        return self.sites_opened_by_token(headers) if has_token else self.sites_opened_by_cookie(headers)

    def sites_opened_by_token(self, headers: Headers) -> list[Site]:
        token = _sent(headers.get("authorization", "").partition(" ")[2].strip())
        return [site for site in self._sites if hmac.compare_digest(token, _exact(site.token))]

    def sites_opened_by_cookie(self, headers: Headers) -> list[Site]:
        passes = cookie_parser("; ".join(headers.getlist("cookie"))).get(self.cookie_name, "").split(".")
        return [
            site for site in self._sites if any(hmac.compare_digest(_exact(p), _exact(_pass(site))) for p in passes)
        ]

    def cookie_for(self, sites: list[Site]) -> str:
        return ".".join(sorted({_pass(site) for site in sites}))

    def use_up_login_code(self, code: str) -> list[Site]:
        """The sites that it opens: all, or none."""
        if self._login_code is None or not hmac.compare_digest(_exact(code), _exact(self._login_code)):
            return []
        self._login_code = None
        return self._sites

    def is_behind_https(self, headers: Headers) -> bool:
        origin = _without_default_port(f"https://{headers['host'].lower()}")
        return origin in self._origins or headers.get("x-forwarded-proto") == "https"


def _pass(site: Site) -> str:
    """What a cookie holds for each site that it opens. It does not give the token away, and ends with it."""
    return hmac.new(_exact(site.token), b"stepwell browser cookie", "sha256").hexdigest()[:40]


def _without_default_port(origin: str) -> str:
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80")


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _exact(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _sent(header: str) -> bytes:
    return header.encode("latin-1")
