"""Store scores from elsewhere: on outside benchmarks, or a judge's result for each output."""

import asyncio

from arena.arenas.queries import holdings, outputs
from arena.base.wording import listed, quoted
from arena.errors import InvalidInput
from arena.imports.ops.context import ImportContext
from arena.imports.queries import imports
from arena.imports.table import Reading, Table
from arena.imports.validation.identity import which_text
from arena.imports.validation.scores import ResultRecord, read_scores
from arena.judges.queries import judges, results
from arena.judges.structs import ImportedJudgments, ImportedResults, Rule

_RULES: dict[str, Rule] = {"votes": ImportedJudgments(), "results": ImportedResults()}


async def add_scores(context: ImportContext, tables: list[Table], reading: Reading) -> None:
    """A new score for the same variant and benchmark takes the place of the old one."""
    given: imports.Scores = {}
    known = await imports.benchmark_scores(context.db, context.arena_id)
    for table in tables:
        for row, benchmark, variant, score in await asyncio.to_thread(list, read_scores(table, reading)):
            name = context.present_name(variant)
            if name != variant and known.get((benchmark, name)) != score:
                raise context.former_name_question(variant)
            if given.setdefault((benchmark, name), score) != score:
                reading.remarks.refuse(table.label, [row], f"{quoted(variant)} has two scores on {quoted(benchmark)}.")
    # All of them, so that they outlast a rollback.
    await imports.add_benchmark_scores(context.db, context.import_id, given)
    context.summary.scores = sum(known.get(key) != score for key, score in given.items())
    if unknown := sorted({variant for _, variant in given if not context.known_variant(variant)}):
        context.summary.warnings.append(f"These have scores, and are not variants here: {listed(unknown)}.")


async def judge_for(context: ImportContext, name: str, tables: list[Table]) -> int:
    """Created if it is new."""
    rules = [rule for kind, rule in _RULES.items() if any(table.kind == kind for table in tables)]
    if len(rules) != 1:
        raise InvalidInput("A judge needs judgments, in the columns of votes, or a `result` for each output. Not both.")
    judge = await judges.named(context.db, context.arena_id, name)
    if judge is None:
        return await judges.add(context.db, context.arena_id, name, rules[0])
    if judge.rule != rules[0]:
        raise InvalidInput(f"The judge {quoted(name)} does not take imported {rules[0].kind}. Choose another name.")
    return judge.id


async def _output_ids(context: ImportContext, label: str, records: list[ResultRecord]) -> dict[int, int]:
    """By row, where the output is stored."""
    index, keys = context.prompt_index, {}
    for record in records:
        prompt = index.known(record.prompt_id, record.conversation)
        if prompt is not None and (variant_id := context.known_variant(record.variant)):
            texts = index.possible_texts(record.prompt_id, record.conversation) or [prompt]
            keys[record.row] = [(variant_id, context.prompt_ids[text], record.sample) for text in texts]
    stored, ids = await outputs.ids(context.db, [key for each in keys.values() for key in each]), {}
    for row, possible in keys.items():
        if found := [stored[key] for key in possible if key in stored]:
            if len(found) > 1 and not context.options.judged:
                raise which_text(label, row)
            ids[row] = found[len(found) > 1 and context.options.judged == "previous"]
    return ids


async def add_results(context: ImportContext, judge_id: int, label: str, records: list[ResultRecord]) -> None:
    ids = await _output_ids(context, label, records)
    known, new = await results.known(context.db, judge_id, list(ids.values())), {}
    for record in records:
        if (output_id := ids.get(record.row)) is None:
            context.remarks.refuse(
                label, [record.row], "there is no such output. Import the outputs first, or with this file."
            )
        elif output_id not in known or (known[output_id] is None and record.result is not None):
            known[output_id] = new[output_id] = record.result
        elif record.result in (known[output_id], None):
            context.summary.known_verdicts += 1
        else:
            context.remarks.refuse(
                label, [record.row], "this output has another result. A changed test needs a new judge."
            )
    held = [output_id for output_id in ids.values() if output_id not in new]
    await holdings.add(context.db, context.import_id, "result", held, judge_id)
    await results.save(context.db, judge_id, new, context.import_id)
    context.summary.verdicts += len(new)
