"""The transition table, its LangGraph, the engine that runs it and the lifecycle."""
