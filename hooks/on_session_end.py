"""SessionEnd: start automatic capture and enrichment, if they are on."""

import os
import sys

sys.path.append(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
from memory.entry import serve

serve("memory.curate.session_end")
