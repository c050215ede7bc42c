from turnrail.cli import main

main(prog_name="turnrail")
