from beag.cli import main

main()
