# forwarding
# ruff: noqa
from memory.claude.sessions import choose_transcripts as choose_transcripts
from memory.claude.sessions import transcripts_of as transcripts_of
