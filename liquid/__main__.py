from liquid.cli import main

main()
