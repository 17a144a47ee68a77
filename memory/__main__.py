"""`python3 -m memory`. Skills run this file by its path, since a user's project may have a `memory` of its own."""

import os
import sys

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit("memory: needs Python 3.9 or later, but this is " + sys.version.split()[0])
if not __package__:
    sys.path.insert(0, os.path.dirname(os.path.dirname(os.path.abspath(__file__))))

from memory.cli.main import main

sys.exit(main())
