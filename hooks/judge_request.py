"""Run by client_model.js: print the request for the judge, if one is due."""

import os
import sys

sys.path.append(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
from memory.entry import serve

serve("memory.recall.relay")
