from treeflash.cli import main

main()
