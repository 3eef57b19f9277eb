// Marks the words, or in code the lines, in which two panes differ. It reads only what the page shows.

const MAX_MS = 250; // For one comparison. Words are tried first, and then whole lines.
const MAX_MARKS = 4000; // More would take the browser seconds to draw.
const WORDS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}\p{M}]+|\S[\p{M}\p{Emoji_Modifier}]*/gu;
const LINES = /[^\n]+/g;

// The text under `root`, with each text node's place in it, and the stretches that are code or prose.
function read(root, skipped) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT, (node) =>
    node.parentElement.closest(skipped) ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_ACCEPT,
  );
  const nodes = [];
  const stretches = [];
  let length = 0;
  for (let node; (node = walker.nextNode()); length += node.length) {
    const code = node.parentElement.closest(".rendered pre");
    if (stretches.at(-1)?.code !== code) stretches.push({ code, start: length, text: "" });
    stretches.at(-1).text += node.data;
    nodes.push({ node, start: length, end: length + node.length });
  }
  return { nodes, stretches };
}

function tokensOf({ stretches }, ofProse) {
  return stretches.flatMap(({ code, start, text }) =>
    Array.from(text.matchAll(code ? LINES : ofProse), ({ 0: token, index }) => ({ token, start: start + index })),
  );
}

// For each side, the parts that the other lacks. Nothing if they are too many, or the time runs out.
function differences(sides, ofProse) {
  const tokens = sides.map((side) => tokensOf(side, ofProse));
  const changes = Diff.diffArrays(...tokens.map((own) => own.map(({ token }) => token)), { timeout: MAX_MS });
  if (!changes) return null;
  const ranges = [[], []];
  const places = [0, 0];
  for (const { added, removed, count } of changes) {
    for (const side of removed ? [0] : added ? [1] : [0, 1]) {
      const first = tokens[side][places[side]];
      const last = tokens[side][(places[side] += count) - 1];
      if (added || removed) ranges[side].push([first.start, last.start + last.token.length]);
    }
  }
  const parts = sides.map((side, place) => partsOf(side, ranges[place]));
  return parts[0].length + parts[1].length <= MAX_MARKS ? parts : null;
}

// The ranges cut up by text node, each as [node, start, end] within it.
function partsOf({ nodes }, ranges) {
  const parts = [];
  let first = 0;
  for (const [from, to] of ranges) {
    while (nodes[first].end <= from) first++;
    for (let place = first; nodes[place]?.start < to; place++) {
      const { node, start, end } = nodes[place];
      parts.push([node, Math.max(from, start) - start, Math.min(to, end) - start]);
    }
  }
  return parts;
}

// From the end, so that splitting a node leaves the earlier places as they are.
function mark(parts) {
  for (const [node, start, end] of parts.toReversed()) {
    if (!node.data.slice(start, end).trim() && !node.parentElement.closest("pre")) continue;
    if (end < node.length) node.splitText(end);
    const part = start ? node.splitText(start) : node;
    const element = document.createElement("mark");
    part.replaceWith(element);
    element.append(part);
  }
}

function markPanes(panes) {
  const skipped = `h2:not(.rendered *), summary, .support, .in-reply-to, ${panes.closest(".as-plain") ? ".rendered" : ".plain"}`;
  const sides = [...panes.children].map((pane) => read(pane, skipped));
  const parts = differences(sides, WORDS) ?? differences(sides, LINES);
  [...panes.children].forEach((pane, place) => {
    const note = !parts ? "too many differences to mark" : parts[place].length ? "" : "nothing that the other lacks";
    const aside = Object.assign(document.createElement("span"), { className: "aside unmarked", textContent: note });
    pane.querySelector("h2").append(aside);
    if (parts) mark(parts[place]);
  });
}

export function showDifferences(isShown) {
  for (const note of document.querySelectorAll(".unmarked")) note.remove();
  for (const element of document.querySelectorAll(".pane mark")) element.replaceWith(...element.childNodes);
  const button = document.getElementById("differences");
  button?.setAttribute("aria-pressed", isShown);
  if (button && isShown) document.querySelectorAll(".panes:has(.pane + .pane)").forEach(markPanes);
}

export const areShown = () => document.getElementById("differences")?.getAttribute("aria-pressed") === "true";
