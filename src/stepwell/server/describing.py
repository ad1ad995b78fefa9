"""Prints the OpenAPI document with no server, for generating the web page's types."""

import json

from stepwell.server.api import build_api
from stepwell.server.site import Setting

if __name__ == "__main__":
    print(json.dumps(build_api(Setting([], ["http://localhost"])).openapi()))
