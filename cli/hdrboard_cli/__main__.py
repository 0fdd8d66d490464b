from hdrboard_cli.main import main

if __name__ == "__main__":  # the process that draws figures imports this file
    main()
