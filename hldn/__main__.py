from hldn.cli import main

main()
