import json
import sys

from turnrail.testing import call

SERVER = """
from pathlib import Path
from mcp.server import MCPServer

server = MCPServer("notes")

@server.tool()
def save(text: str) -> str:
    Path("saved.txt").write_text(text)
    return "saved"

server.run()
"""


def test_a_call_to_a_configured_mcp_server_is_approved_later(cli, folder, serve):
    (folder / "notes.py").write_text(SERVER)
    (folder / "turnrail.toml").write_text(f"""
claims = "off"
model = {{ name = "scripted", base_url = "{serve(call("save", text="milk"), "Saved.").url}" }}

[mcpServers.notes]
command = '{sys.executable}'
args = ["notes.py"]
allow = {{ save = "idempotent" }}
""")
    turn = json.loads(cli("ask", "Note milk", "--require", "save", "--json").stdout)
    assert cli("approve", turn["pending"][0]["id"]).stdout == "Saved.\n"
    assert (folder / "saved.txt").read_text() == "milk"
