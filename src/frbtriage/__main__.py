from frbtriage.cli.app import run

run()
