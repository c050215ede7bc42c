"""Wall time of each feature, through the API, the command line and a LangGraph server."""
