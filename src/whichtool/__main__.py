from whichtool._cli import main

main()
