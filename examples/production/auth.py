"""Bearer tokens. `python auth.py NAME [GROUP ...]` prints a new one; deleting its file in tokens/ revokes it.

Replace `authenticate` with a check of your own identity provider's tokens, and keep what it returns.
"""

import asyncio
import hashlib
import json
import secrets
import sys
from pathlib import Path

from langgraph_sdk import Auth

TOKENS = Path(__file__).with_name("tokens")

auth = Auth()


def file_of(token: str) -> Path:
    """Named by the token's hash, so that the folder gives no token away."""
    return TOKENS / hashlib.sha256(token.encode()).hexdigest()


@auth.authenticate
async def authenticate(headers: dict) -> dict:
    """The caller's `identity` and `groups`. Turnrail takes them from here and from nowhere else."""
    file = file_of(headers.get("authorization", "").removeprefix("Bearer "))
    try:
        return json.loads(await asyncio.to_thread(file.read_text))
    except FileNotFoundError:
        raise Auth.exceptions.HTTPException(401, "Send a token as `Authorization: Bearer TOKEN`.") from None


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit("Usage: python auth.py NAME [GROUP ...]")
    token = secrets.token_urlsafe()
    TOKENS.mkdir(0o700, exist_ok=True)
    file_of(token).write_text(json.dumps({"identity": sys.argv[1], "groups": sys.argv[2:]}))
    print(token)
