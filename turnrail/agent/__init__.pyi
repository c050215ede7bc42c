from .agent import Agent as Agent
from .turn import Event as Event
from .turn import Turn as Turn
