"""python client.py URL MESSAGE, with a token in TOKEN: one turn, asking you about each approval."""

import os
import sys

from langgraph_sdk import get_sync_client

url, message = sys.argv[1:]
client = get_sync_client(url=url, api_key=None, headers={"Authorization": f"Bearer {os.environ['TOKEN']}"})
thread = client.threads.create()["thread_id"]

values = client.runs.wait(thread, "agent", input={"messages": [{"role": "user", "content": message}]})
while values["turn"]["pending"]:
    decisions = []
    for call in client.threads.get_state(thread)["interrupts"][0]["value"]["action_requests"]:
        agreed = input(f"Run {call['name']} with {call['args']}? [y/N] ") == "y"
        # With its id, a decision that is delivered twice cannot answer a later approval.
        decisions.append({"id": call["id"], "type": "approve" if agreed else "reject"})
    values = client.runs.wait(thread, "agent", command={"resume": {"decisions": decisions}})

turn = values["turn"]
if turn["outcome"] != "committed":
    sys.exit(f"Turn {turn['id']} ended as {turn['outcome']}: {turn['error']['message']}")
print(values["messages"][-1]["content"])
