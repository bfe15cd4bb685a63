from frbtriage.cli.app import main

main()
