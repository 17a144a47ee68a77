"""Starts every hook. The last argument names the module that handles it."""

import os
import sys

sys.path.append(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
from memory.entry import serve

serve(sys.argv[-1])
