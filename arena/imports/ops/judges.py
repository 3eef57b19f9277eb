"""Store what a judge said elsewhere."""

from arena.arenas.queries import holdings, outputs
from arena.base.wording import quoted
from arena.errors import InvalidInput
from arena.imports.ops.catalogue import Catalogue
from arena.imports.remarks import Remarks
from arena.imports.table import Table
from arena.imports.validation.results import ResultRecord
from arena.judges.queries import judges, results
from arena.judges.structs import ImportedResults, ImportedVerdicts, Rule

_RULES: dict[str, Rule] = {"votes": ImportedVerdicts(), "results": ImportedResults()}


async def judge_for(catalogue: Catalogue, name: str, tables: list[Table]) -> int:
    """Created if it is new."""
    rules = [rule for kind, rule in _RULES.items() if any(table.kind == kind for table in tables)]
    if len(rules) != 1:
        raise InvalidInput("A judge needs verdicts, in the columns of votes, or a `result` for each output. Not both.")
    judge = await judges.named(catalogue.db, catalogue.arena_id, name)
    if judge is None:
        return await judges.add(catalogue.db, catalogue.arena_id, name, rules[0], None, feeds=False)
    if judge.rule != rules[0]:
        raise InvalidInput(f"The judge {quoted(name)} does not take imported {rules[0].kind}. Choose another name.")
    return judge.id


async def add_results(
    catalogue: Catalogue, judge_id: int, label: str, records: list[ResultRecord], remarks: Remarks
) -> None:
    keys: dict[int, outputs.Key] = {}
    for record in records:
        prompt = catalogue.book.known(record.prompt_id, record.conversation)
        if prompt is not None and (variant_id := catalogue.known_variant(record.variant)):
            keys[record.row] = (variant_id, catalogue.prompt_ids[prompt], record.sample)
    ids = await outputs.ids(catalogue.db, list(keys.values()))
    known, new = await results.known(catalogue.db, judge_id, list(ids.values())), {}
    for record in records:
        if record.row not in keys or (output_id := ids.get(keys[record.row])) is None:
            remarks.refuse(label, [record.row], "there is no such output. Import the outputs first, or with this file.")
        elif output_id not in known or (known[output_id] is None and record.result is not None):
            known[output_id] = new[output_id] = record.result
        elif record.result in (known[output_id], None):
            catalogue.summary.known_verdicts += 1
        else:
            remarks.refuse(label, [record.row], "this output has another result. A changed test needs a new judge.")
    held = [output_id for output_id in ids.values() if output_id not in new]
    await holdings.add(catalogue.db, catalogue.import_id, "result", held, judge_id)
    await results.save(catalogue.db, judge_id, new, catalogue.import_id)
    catalogue.summary.verdicts += len(new)
