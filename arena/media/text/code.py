"""Tell code from prose, also where it has no fence around it."""

import re
from collections.abc import Callable, Iterator

_OPENING = re.compile(
    r"""[ \t]*+(?:
      (?:async\ )?def\ \w++\( | class\ \w++(?:\([^)]*+\))?:$ | @[a-z_][\w.]*+(?:\(.*)?$
    | import\ [\w.]++(?:\ as\ \w++|(?:,\ [\w.]++)++)?;?$ | from\ [\w.]++\ import\ [\w(*]
    | \#include\ ?[<"] | \#define\ \w | \#!/ | >>>\  | /\*[*\s] | @@\ -\d | ---\ a/ | diff\ --git
    | (?:SELECT|INSERT\ INTO|CREATE\ TABLE|DELETE\ FROM)\b | <(?:!DOCTYPE|html|\?php|\?xml)\b
    | (?:const|let|var)\ \w++\ = | (?![a-z]\()[a-z_][\w.]*+\(.*\);?$  # A call, but not f(2) = 3(4)
    | (?:[a-z_.{\["].*)?[{\[]$
    )""",
    re.VERBOSE,
)
# Prose can look like these too, so they count only above an indented line.
_HEADER = re.compile(r"[ \t]*+(?:(?:for|while|if|with|try)\b.*|[a-z_][\w-]*+):$")
_INDENTED = re.compile(r"(?: {2}|\t)[ \t]*+(?![-*+] |\d++\. )\S")
_STATEMENT = re.compile(r"[ \t]|[})\]]|[A-Za-z_][\w.\[\]]*+(?:, \w++)*+ [-+*/]?= \S|(?:else|elif|except|return)\b")
_COMMENT = re.compile(r"[ \t]*+(?:#|//) ")
_FENCE = re.compile(r"[ \t]*+(?:`{3,}+|~{3,}+)[\w+#-]*+\s*+")
_MAX_LINES_AHEAD = 8

Line = Callable[[int], str]


def starts_code(line: Line, number: int, count: int) -> bool:
    """Whether code begins at this one of `count` lines, perhaps with comments and assignments."""
    for ahead in range(number, min(number + _MAX_LINES_AHEAD, count)):
        text = line(ahead).rstrip()
        if _OPENING.match(text) or (_HEADER.match(text) and ahead + 1 < count and _INDENTED.match(line(ahead + 1))):
            return True
        if not (_COMMENT.match(text) or _STATEMENT.match(text.lstrip())):
            break
    return False


def end_of_code(line: Line, first: int, count: int) -> int:
    """The line after the code that starts at `first`. It goes on past a blank line only if more code follows."""
    end = first + 1
    for number in range(first + 1, count):
        text = line(number)
        if not text.strip():
            continue
        if _FENCE.match(text) or (number > end and not (_STATEMENT.match(text) or starts_code(line, number, count))):
            break
        end = number + 1
    return end


def prose_and_code(text: str) -> Iterator[tuple[str, bool]]:
    """The text in blocks, each with whether it is code. Fences are left out."""
    lines = text.split("\n")
    line, count, start, number = lines.__getitem__, len(lines), 0, 0
    while number < count:
        if is_fence := bool(_FENCE.fullmatch(lines[number])):
            end = next((each for each in range(number + 1, count) if _FENCE.fullmatch(lines[each])), count)
        elif starts_code(line, number, count):
            end = end_of_code(line, number, count)
        else:
            number += 1
            continue
        yield "\n".join(lines[start:number]), False
        yield "\n".join(lines[number + is_fence : end]), True
        start = number = end + is_fence
    yield "\n".join(lines[start:]), False
