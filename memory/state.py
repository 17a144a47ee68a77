"""The state folder, and notices that are shown once. Runs on any Python 3, so that an old one can be told so."""

import os
import zlib

MISSING = -1


def claude_dir() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join("~", ".claude")))


def state_path(*parts: str) -> str:
    return os.path.join(claude_dir(), "memory-recall", *parts)


def make_private_folder(folder: str) -> None:
    """Create a folder under the state folder, which only its owner may enter."""
    os.makedirs(state_path(), mode=0o700, exist_ok=True)
    os.makedirs(folder, mode=0o700, exist_ok=True)


def checksum(*parts: str) -> str:
    """Eight hex digits. A CRC, since importing hashlib would slow every prompt; it guards against no attacker."""
    return format(zlib.crc32("\0".join(parts).encode("utf-8", "surrogatepass")), "08x")


def first_time(*topic: str, session: str = "") -> bool:
    """True the first time that any process asks about this topic, ever or in one session."""
    marker = session_path(session, *topic) if session else state_path("notices", checksum(*topic))
    if os.path.exists(marker):
        return False
    try:
        make_private_folder(os.path.dirname(marker))
        os.close(os.open(marker, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except OSError:
        # A notice that cannot be marked as shown would be shown at every prompt.
        return False
    return True


def session_path(*name: str) -> str:
    """For a small file that is deleted a day after its last change."""
    return state_path("cache", "sessions", checksum(*name))


def signature(path: str) -> int:
    """A number that changes when the file or folder does, or MISSING."""
    try:
        status = os.stat(path)
    except OSError:
        return MISSING
    # On Windows ctime is the date of creation, which a file takes over from the one that it replaces.
    return hash((status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino))


def leave_notice(project: str, line: str) -> None:
    """For the user's screen at the next prompt in the project at this path."""
    make_private_folder(state_path("notices"))
    with open(_left_notices_path(project), "a", encoding="utf-8") as file:
        file.write(line + "\n")


def take_notices(project: str) -> "list[str]":
    try:
        with open(_left_notices_path(project), encoding="utf-8") as file:
            lines = file.read().splitlines()
        os.unlink(file.name)
    except OSError:
        return []
    return lines


def _left_notices_path(project: str) -> str:
    return state_path("notices", checksum(project) + ".left")
