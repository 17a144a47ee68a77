"""The screen of a program on a pseudo-terminal. Claude Code redraws only the cells that change, so this keeps them."""

import codecs
import contextlib
import os
import re
import threading
import time

from tests.support.sandbox import wait_for

ROWS, COLUMNS = 60, 200
# A control sequence, another escape, or one character. An unfinished escape matches nothing, and waits for the rest.
_TOKEN = re.compile(r"\x1b\[([0-?]*)[ -/]*([@-~])|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-Z\\^-~]|([^\x1b])")


def _squeezed(text):
    """Without spaces and borders, so that a wrapped line still matches."""
    return re.sub(r"[\s│─]", "", text)


class Terminal:
    ENTER, ESCAPE, DOWN = "\r", "\x1b", "\x1b[B"

    def __init__(self, descriptor):
        self._descriptor = descriptor
        self._cells = [[" "] * COLUMNS for _ in range(ROWS)]
        self._row = self._column = 0
        # What is on the screen now, and all that has been on it since the last `forget`.
        self.screen, self._screens = "", set()
        threading.Thread(target=self._read, daemon=True).start()

    def has_shown(self, text):
        return any(_squeezed(text) in screen for screen in [self.screen, *self._screens])

    def wait_for(self, text):
        try:
            wait_for(lambda: self.has_shown(text), 60)
        except AssertionError:
            raise AssertionError(f"{text!r} was never shown; the screen has: {self.screen}") from None

    def forget(self):
        self._screens = set()

    def press(self, keys):
        os.write(self._descriptor, keys.encode())

    def choose(self, number):
        """Picks an option of the open dialog. A dialog ignores keys at first, so each is repeated until it works."""
        self._press_until(self.DOWN, lambda: f"❯{number}." in self.screen)
        self._press_until(self.ENTER, lambda: f"❯{number}." not in self.screen)

    def submit(self, prompt):
        """Enter waits for the echo, since keys that arrive together count as a paste."""
        self.forget()
        self.press(prompt)
        self.wait_for(prompt[-20:])
        self.press(self.ENTER)

    def _press_until(self, key, is_done):
        deadline = time.monotonic() + 60
        while not is_done():
            assert time.monotonic() < deadline, f"{key!r} had no effect on: {self.screen}"
            self.press(key)
            with contextlib.suppress(AssertionError):
                wait_for(is_done, 2)

    def _read(self):
        decoder, pending = codecs.getincrementaldecoder("utf-8")("replace"), ""
        with contextlib.suppress(OSError):
            while piece := os.read(self._descriptor, 65536):
                pending, position = pending + decoder.decode(piece), 0
                while token := _TOKEN.match(pending, position):
                    position = token.end()
                    if token[2]:
                        self._control(token[2], [int(number) for number in re.findall(r"\d+", token[1])])
                    elif token[3]:
                        self._put(token[3])
                pending = pending[position:]
                self.screen = _squeezed("".join(map("".join, self._cells)))
                self._screens.add(self.screen)

    def _put(self, char):
        if char == "\r":
            self._column = 0
        elif char == "\n" and self._row == ROWS - 1:
            self._cells = [*self._cells[1:], [" "] * COLUMNS]
        elif char == "\n":
            self._row += 1
        elif char.isprintable() or char == "\xa0":
            self._cells[self._row][self._column] = char
            self._column = min(self._column + 1, COLUMNS - 1)

    def _control(self, command, numbers):
        first, second = (*numbers, 1, 1)[:2]
        row, column = self._row, self._column
        moves = {
            "A": (row - first, column),
            "B": (row + first, column),
            "C": (row, column + first),
            "D": (row, column - first),
            "G": (row, first - 1),
            "H": (first - 1, second - 1),
        }
        row, column = moves.get(command, (row, column))
        self._row, self._column = max(0, min(row, ROWS - 1)), max(0, min(column, COLUMNS - 1))
        if command in "JK":
            is_all = numbers == [2]
            start = 0 if is_all else self._column
            self._cells[self._row][start:] = [" "] * (COLUMNS - start)
            if command == "J":
                for below in range(0 if is_all else self._row + 1, ROWS):
                    self._cells[below] = [" "] * COLUMNS
