from segssm.cli import main

main()
