"""Knowledge, live data and memory."""
