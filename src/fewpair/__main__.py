from fewpair.cli.app import main

main()
