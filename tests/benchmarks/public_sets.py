"""Ranking quality of `memory search` on two public sets, beside plain FTS5. You download the data.

LoCoMo (snap-research/LoCoMo): one note per dialogue session; how often a session with the evidence comes first.
GitBugs, Hadoop (av9ash/gitbugs): one note per report; how often a report's summary finds a duplicate in the top 15.
"""

import argparse
import csv
import json
import os
import re
import sqlite3
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from memory.library import Library
from memory.notes.note import Note
from memory.notes.stores import Store
from memory.notes.write import compose
from memory.project import find_project
from memory.recall.search import query_for_words


def our_search(notes):
    folder = Path(tempfile.mkdtemp(dir=os.environ["CLAUDE_CONFIG_DIR"])).resolve()
    for name, (description, body) in notes.items():
        note = Note(body=body, description=" ".join(description.split()))
        (folder / f"{name}.md").write_text(compose(note), encoding="utf-8")
    project = find_project(str(folder))
    library = Library.of_stores(project, [Store("other", str(folder), project)])
    return lambda text, limit: [note.id for note, _ in library.search(query_for_words(text), limit)[1]]


def plain_search(notes):
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE notes USING fts5 (name UNINDEXED, text, tokenize = porter)")
    db.executemany("INSERT INTO notes VALUES (?, ?)", [(name, " ".join(texts)) for name, texts in notes.items()])

    def search(text, limit):
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", text))
        statement = "SELECT name FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT ?"
        return [name for (name,) in db.execute(statement, (words, limit))]

    return search


def locomo(path, make_search):
    outcomes = []
    for sample in json.loads(Path(path).read_text(encoding="utf-8")):
        talk = sample["conversation"]
        notes = {
            "D" + key.split("_")[1]: ("", "\n".join(f"{turn['speaker']}: {turn['text']}" for turn in turns))
            for key, turns in talk.items()
            if re.fullmatch(r"session_\d+", key)
        }
        search = make_search(notes)
        for question in sample["qa"]:
            wanted = set(re.findall(r"D\d+(?=:)", " ".join(question["evidence"])))
            if wanted:
                outcomes.append(not wanted.isdisjoint(search(question["question"], 1)))
    return outcomes


def gitbugs(folder, make_search):
    def rows(name):
        with open(Path(folder, name), encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    csv.field_size_limit(10**8)
    notes = {row["Issue id"]: (row["Summary"], row["Description"]) for row in rows("hadoop_bugs.csv")}
    search, outcomes = make_search(notes), []
    for row in rows("hadoop_bugs-combined.csv"):
        own, wanted = row["Issue id"], set(re.findall(r"\d+", row["Duplicate id"])) & notes.keys()
        if own in notes and wanted:
            outcomes.append(not wanted.isdisjoint([name for name in search(notes[own][0], 16) if name != own][:15]))
    return outcomes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("locomo", help="locomo10.json")
    parser.add_argument("gitbugs", help="the folder with hadoop_bugs.csv and hadoop_bugs-combined.csv")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as os.environ["CLAUDE_CONFIG_DIR"]:
        for measure, path in ((locomo, args.locomo), (gitbugs, args.gitbugs)):
            for make_search in (our_search, plain_search):
                outcomes = measure(path, make_search)
                print(
                    f"{measure.__name__:8} {make_search.__name__:13} {sum(outcomes) / len(outcomes):.3f}", len(outcomes)
                )
