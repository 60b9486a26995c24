from methprog.cli.main import main

raise SystemExit(main())
