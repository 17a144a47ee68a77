"""`memory judge`: the judging toolkit's commands, and how their results are printed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from memory import judge
from memory.cli.common import (
    Args,
    Commands,
    ModelRun,
    add_command,
    add_model_options,
    as_dict,
    emit,
    file_text,
    indented,
    person,
    positive,
    table,
    tell,
)
from memory.errors import UserError
from memory.judge import Comparison, Generated, PanelResult, Score, Tournament
from memory.judge.calls import WORKERS, in_parallel, require_text
from memory.judge.rubric import GENERATED_SCALES, STRICTNESS
from memory.judge.validation import ACCEPT, STATUSES, reviser
from memory.text.secrets import redact
from memory.text.strings import one_line

_SENTIMENT_MARKS = {"positive": "+", "negative": "-", "neutral": "="}


def add_commands(top_level: Commands) -> None:
    parent = top_level.add_parser("judge", description="Score, compare, rank or validate any text with a model.")
    commands = parent.add_subparsers(title="commands", metavar="COMMAND", required=True)
    runs = (_score, _compare, _rank, _rubric, _validate, _panel)
    names = ("score", "compare", "rank", "rubric", "validate", "panel")
    parsers = {name: add_command(commands, name, run) for name, run in zip(names, runs)}
    for name, count in (("score", 1), ("compare", 2), ("rank", "+"), ("validate", "+"), ("panel", "+")):
        parsers[name].add_argument("files", nargs=count, metavar="FILE", help="a text file, or - for standard input")
    for name in ("score", "compare", "rank", "panel"):
        parsers[name].add_argument("--prompt", required=name != "panel", default="", help="what was asked for")
        parsers[name].add_argument("--rubric", default="default", help="a JSON file, or a preset: default or blog")
    for name in ("compare", "rank"):
        parsers[name].add_argument("--single-pass", action="store_true", help="half the calls; no check for bias")
    for name in ("rank", "validate", "panel"):
        parsers[name].add_argument("--workers", type=positive, default=WORKERS, metavar="N", help="calls at a time")
    parsers["score"].add_argument("--reference", metavar="FILE", help="an answer that is known to be right")
    parsers["score"].add_argument("--scale", choices=GENERATED_SCALES, help="put every criterion on this scale")
    for name, parser in parsers.items():
        add_model_options(parser, several=name == "panel")

    parser = parsers["rubric"]
    parser.add_argument("--template", choices=judge.TEMPLATES, help="start from this; other options change it")
    parser.add_argument("--task-type", help="such as qa or summarization")
    parser.add_argument("--description", help="the work that is to be judged")
    parser.add_argument("--domain", help="the field whose terms it should use")
    parser.add_argument("--focus", action="append", metavar="AREA", help="something to cover (repeatable)")
    parser.add_argument("--criteria", type=positive, metavar="N", help="how many (default: 5)")
    parser.add_argument("--strictness", choices=STRICTNESS, help="default: the template's, else balanced")
    parser.add_argument("--scale", choices=GENERATED_SCALES, help="default: 1-5")
    parser.add_argument("--from", dest="existing", metavar="RUBRIC", help="print this file or preset, with no call")
    parser.add_argument("--markdown", action="store_true", help="print Markdown, not the JSON that --rubric takes")

    parser = parsers["validate"]
    parser.add_argument("--source", metavar="FILE", help="what the text was written from")
    parser.add_argument("--revise", action="store_true", help="have a rejected text rewritten, up to three times")
    parser.add_argument("--rejudge", action="store_true", help="ask again, even if a verdict is cached")
    parser.add_argument("--override", choices=STATUSES, help="record your own verdict, which no judge undoes")
    parser.add_argument("--by", metavar="NAME", help="whose override it is (default: your account's name)")

    parser = parsers["panel"]
    parser.add_argument("--author", action="append", default=[], metavar="FILE=MODEL", help="who wrote a text")
    parser.add_argument("--exclude-self", action="store_true", help="bar a judge from its own text, not only flag it")
    parser.add_argument("--quorum", type=positive, metavar="N", help="ballots that a text needs (default: a majority)")


def _read(paths: list[str], *, may_be_empty: bool = False) -> list[str]:
    if paths.count("-") > 1:
        raise UserError("only one file can be standard input")
    texts = []
    for path in paths:
        text = file_text(path)
        if text.strip() or not may_be_empty:
            require_text(text, "standard input" if path == "-" else path)
        texts.append(text)
        if redact(text) != text:
            tell(f"{path}: something that looks like a secret is left out of what the model sees")
    return texts


def _emit(args: Args, run: ModelRun, result: object, lines: Iterable[str]) -> None:
    emit(args.json, {**as_dict(result), "files": args.files, "usage": run.meter.usage()}, lines)


def _score(args: Args) -> None:
    """Score a text against a rubric, with quoted evidence."""
    texts = _read([*args.files, args.reference] if args.reference else args.files)
    rubric = judge.load_rubric(args.rubric)
    if args.scale:
        rubric = rubric.on_scale(args.scale)
    with ModelRun(args) as run:
        model = run.connect(args.model)
        result = judge.score(texts[0], args.prompt, model, rubric=rubric, reference=args.reference and texts[1])
        _emit(args, run, result, _score_lines(result))


def _compare(args: Args) -> None:
    """Say which of two texts is better, asking twice with their places swapped."""
    (a, b), rubric = _read(args.files), judge.load_rubric(args.rubric)
    with ModelRun(args) as run:
        model = run.connect(args.model)
        run.plan(1 if args.single_pass else 2)
        result = judge.compare(a, b, args.prompt, model, rubric=rubric, single_pass=args.single_pass)
        _emit(args, run, result, _comparison_lines(result, args.files))


def _rank(args: Args) -> int:
    """Rank texts by comparing every pair."""
    texts, rubric = _read(args.files), judge.load_rubric(args.rubric)
    with ModelRun(args) as run:
        model = run.connect(args.model)
        run.plan(len(texts) * (len(texts) - 1) // (2 if args.single_pass else 1))
        result = judge.rank(
            texts, args.prompt, model, rubric=rubric, single_pass=args.single_pass, workers=args.workers
        )
        _emit(args, run, result, _tournament_lines(result, args.files))
        failed = [match for match in result.matches if match.winner is None]
        for match in failed:
            tell(f"{args.files[match.a]} against {args.files[match.b]} was not decided: {match.reason}")
    return int(bool(failed))


def _rubric(args: Args) -> None:
    """Have a rubric written, from a template or a description."""
    given = {
        "task_type": args.task_type,
        "description": args.description,
        "domain": args.domain,
        "focus_areas": args.focus and tuple(args.focus),
        "criteria_count": args.criteria,
        "strictness": args.strictness,
        "scale": args.scale,
    }
    if not (args.existing or args.template or args.task_type or args.description or args.domain):
        raise UserError("say what the rubric is for, with --template, --task-type, --description or --domain")
    base = judge.TEMPLATES.get(args.template) or judge.RubricSpec("general")
    spec = replace(base, **{name: value for name, value in given.items() if value})
    with ModelRun(args) as run:
        if args.existing:
            rubric = judge.load_rubric(args.existing)
        else:
            rubric = judge.generate_rubric(spec, run.connect(args.model))
        data = {**as_dict(rubric), "scale": rubric.scale, "usage": run.meter.usage()}
        emit(args.json or not args.markdown, data, [judge.rubric_to_markdown(rubric).rstrip()])


def _validate(args: Args) -> int:
    """Check that each text is true to its source. Always prints a verdict; exits 0 only on accept."""
    texts = _read([*args.files, args.source] if args.source else args.files, may_be_empty=True)
    source, cache = texts.pop() if args.source else "", judge.VerdictCache()
    for text in texts if args.override else []:
        cache.override(text, source, args.override, person(args))
    with ModelRun(args) as run:

        def model(request: judge.Request) -> judge.Reply:
            # Connected late: a cached verdict needs no key, and a missing key is an outage like any other.
            return run.connect(args.model)(request)

        run.plan(0 if args.override else len(texts), "and up to six more for each rejection" if args.revise else "")
        pairs = [(text, source) for text in texts]
        verdicts = judge.validate_batch(pairs, model, cache=cache, rejudge=args.rejudge, workers=args.workers)
        results = [judge.Generated(text, [verdict]) for text, verdict in zip(texts, verdicts)]

        def revise(first: judge.Generated) -> judge.Generated:
            if first.validation.status != "rejected" or not first.text.strip():
                return first
            return judge.generate_and_validate(reviser(first.text, source, model), source, model, cache=cache)

        if args.revise:
            revised = in_parallel(revise, results, args.workers)
            results = [old if isinstance(new, UserError) else new for old, new in zip(results, revised)]
        data = [
            {"file": path, **as_dict(result.validation), "attempts": len(result.attempts), "usage": run.meter.usage()}
            | ({"text": result.text} if args.revise else {})
            for path, result in zip(args.files, results)
        ]
        lines = (line for pair in zip(results, args.files) for line in _validation_lines(*pair))
        emit(args.json, data[0] if len(data) == 1 else data, lines)
    return int(any(result.validation.verdict != ACCEPT for result in results))


def _panel(args: Args) -> int:
    """Have several models score every text, and name the winners."""
    authors = dict(pair.rpartition("=")[::2] for pair in args.author)
    if not set(authors) <= set(args.files):
        raise UserError("--author takes FILE=MODEL, with FILE written as in the list of texts")
    for author in set(authors.values()) - set(args.model):
        tell(f"the author {author} is not one of the judges, so no ballot counts as self-judging")
    entries = [judge.Entry(text, authors.get(path, "")) for path, text in zip(args.files, _read(args.files))]
    rubric = judge.load_rubric(args.rubric)
    with ModelRun(args) as run:
        judges = [judge.Judge(name, run.connect(name)) for name in args.model]
        run.plan(sum(not (args.exclude_self and name == entry.author) for entry in entries for name in args.model))
        options = {"exclude_self": args.exclude_self, "quorum": args.quorum, "workers": args.workers}
        result = judge.panel(entries, judges, rubric=rubric, prompt=args.prompt, **options)
        _emit(args, run, result, _panel_lines(result, args.files))
        for path, text in zip(args.files, result.results):
            for ballot in (ballot for ballot in text.ballots if ballot.error):
                tell(f"{ballot.judge}'s ballot on {path} does not count: {ballot.error}")
    return int(any(text.overall_score is None for text in result.results))


def _score_lines(result: Score) -> Iterator[str]:
    rows = [(score.criterion, f"{score.score:g}/{score.max_score}", f"{score.weight:.0%}") for score in result.scores]
    yield from table(("criterion", "score", "weight"), rows)
    yield f"\nOverall: {result.overall_score:.2f} of 100"
    yield f"Confidence: {result.confidence:.2f} (from the verified quotes; not a probability)"
    for score in result.scores:
        yield f"\n{score.criterion}: {score.reasoning}"
        for item in score.evidence:
            flag = "" if item.verified else "  (NOT IN THE TEXT)"
            yield f'  {_SENTIMENT_MARKS[item.sentiment]} "{one_line(item.quote, 200)}"{flag}'
        if score.improvement:
            yield f"  To improve: {score.improvement}"
    if result.summary:
        yield f"\n{result.summary}"
    improvements = [score.improvement for score in result.scores]
    yield from (f"- {suggestion}" for suggestion in result.suggestions if suggestion not in improvements)


def _comparison_lines(result: Comparison, files: list[str]) -> Iterator[str]:
    names = dict(zip("AB", files))
    yield f"Winner: {result.winner}" + (f" ({names[result.winner]})" if result.winner in names else "")
    yield f"Confidence: {result.confidence:.2f}"
    yield f"With the places swapped: {result.position_consistency.outcome}"
    if result.criteria:
        yield ""
        rows = [(item.criterion, item.winner, item.reasoning) for item in result.criteria]
        yield from table(("criterion", "winner", "why"), rows)
    for side, strengths in (("A", result.strengths_a), ("B", result.strengths_b)):
        if strengths:
            yield f"\nStrengths of {side} ({names[side]}):"
            yield from (f"- {strength}" for strength in strengths)
    if result.summary:
        yield f"\n{result.summary}"


def _tournament_lines(result: Tournament, files: list[str]) -> list[str]:
    rows = [
        (row.rank, row.win_rate, row.wins, row.losses, row.ties, row.failed, files[row.index])
        for row in result.rankings
    ]
    return table(("rank", "win rate", "wins", "losses", "ties", "failed", "file"), rows)


def _validation_lines(result: Generated, path: str) -> Iterator[str]:
    validation = result.validation
    yield f"{path}: {validation.verdict} ({validation.status})" + (", from the cache" if validation.cached else "")
    if validation.override:
        yield f"    Decided by {validation.override.by} at {validation.override.at}."
    yield indented(validation.reasoning)
    yield from (f"    {'pass' if passed else 'FAIL'}  {name}" for name, passed in validation.checks.items())
    if validation.derived_confidence is not None:
        yield f"    The source has {validation.derived_confidence:.0%} of the files and commands that it names."
    if len(result.attempts) > 1:
        yield f"    After {len(result.attempts)} attempts, the text reads:\n{indented(result.text, '    | ')}"


def _panel_lines(result: PanelResult, files: list[str]) -> Iterator[str]:
    for text in sorted(result.results, key=lambda text: text.rank or len(files) + 1):
        ballots = f"{text.ballots_counted} of {len(text.ballots)} ballots"
        if text.overall_score is None:
            yield f"{files[text.index]}: unscored, with {ballots} where {text.quorum} are needed\n"
            continue
        yield f"{text.rank}. {files[text.index]} ({ballots})"
        rows: list[tuple[object, ...]] = [
            (part.criterion, f"{part.score:g}/{part.max_score}", f"{part.weight:.0%}", part.contribution)
            for part in text.contributions
        ]
        rows.append(("total", "", "", text.overall_score))
        yield from map(indented, table(("criterion", "score", "weight", "contribution"), rows))
        yield from (f"    {ballot.judge} judged its own text." for ballot in text.ballots if ballot.self_judged)
        yield ""
    winners = ", ".join(files[index] for index in result.winners) or "none"
    yield f"{'Joint winners' if len(result.winners) > 1 else 'Winner'}: {winners}"
