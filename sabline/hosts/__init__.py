"""Where tools come from: standard input and output, Python functions, MCP servers (SPEC.md, "Hosts")."""

from sabline.hosts.base import Cancelled, Host, LocalHost, Patience, reply_with
from sabline.hosts.loading import Tools, load_tools

__all__ = ["Cancelled", "Host", "LocalHost", "Patience", "Tools", "load_tools", "reply_with"]
