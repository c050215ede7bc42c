"""The agent that the server under test loads."""

import os

from tests.desk import Desk
from turnrail import Agent, Model

desk = Desk(os.environ["DESK_STORE"], os.environ["DESK_FOLDER"])
agent = Agent(Model("scripted", base_url=os.environ["DESK_MODEL"]), tools=desk.tools(), store=desk.store)
