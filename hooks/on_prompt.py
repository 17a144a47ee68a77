"""UserPromptSubmit: recall notes."""

import os
import sys

sys.path.append(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
from memory.entry import serve

serve("memory.recall.hook")
