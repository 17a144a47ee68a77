"""The judge beside the BM25 fallback, on the same typed prompts, with a model's recorded answers.

judge_answers.json has the notes that a large Claude model, not Haiku, kept when it was given each prompt's request
and no labels. The answers belong to the wording of that request, so record them again when it changes.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from memory.cli.eval import parse_cases, run_case, summarise
from memory.llm.model import Reply
from memory.recall.relevance import judge_with
from tests.benchmarks.quality import MEASURES, library_of, rows_of


def model_that_keeps(names):
    def answer(request):
        candidates = re.findall(r"(?m)^\[(\d+)\] ([^\s:#]+)", request.user)
        return Reply(json.dumps({"keep": [int(number) for number, name in candidates if name in names]}))

    return answer


def measure(data):
    answers = json.loads(Path(__file__).with_name("judge_answers.json").read_text("utf-8"))
    results = {"judge": [], "BM25": []}
    for store in sorted({data / "typed" / name.rpartition("-")[0] for name in answers}):
        library, prompts = library_of(store), {row["id"]: row for row in rows_of(store / "prompts.jsonl")}
        for row in rows_of(store / "labels.jsonl"):
            [case] = parse_cases(json.dumps({**prompts[row["id"]], **row}))
            judge = judge_with(model_that_keeps(answers.get(row["id"], [])), library.config)
            results["judge"].append(run_case(case, library, judge))
            results["BM25"].append(run_case(case, library, None))
    return {name: summarise(own) for name, own in results.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as os.environ["CLAUDE_CONFIG_DIR"]:
        for name, summary in measure(args.data).items():
            print(f"{name:6}", ", ".join(f"{key} {summary[key]}" for key in MEASURES))
