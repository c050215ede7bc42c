"""Kills, races, outages and load, judged by a journal that is kept outside the store."""
