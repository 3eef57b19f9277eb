// Recordings. One plays at a time. On the voting page a key switches sides at the same position, and the ballot opens
// once both sides have been heard.

const MIN_HEARD_SECONDS = 0.5;
const voting = document.getElementById("voting");
const sides = () => [...(voting?.querySelectorAll(".panes audio") ?? [])];
let current = null; // The one that played last.
let loaded = [];

function wasHeard({ played, duration }) {
  let seconds = 0;
  for (let range = 0; range < played.length; range++) seconds += played.end(range) - played.start(range);
  return played.length > 0 && seconds >= Math.min(MIN_HEARD_SECONDS, duration / 2);
}

function gateBallot(problem) {
  if (!sides().length) return;
  const unheard = sides().flatMap((audio, side) => (wasHeard(audio) ? [] : ["AB"[side]]));
  for (const choice of voting.querySelectorAll("#ballot fieldset")) choice.disabled = unheard.length > 0;
  const words = problem ?? (unheard.length ? `Play ${unheard.join(" and ")} to vote.` : "");
  const note = document.getElementById("unheard");
  if (note.textContent !== words) note.textContent = words;
}

async function fetched(audio) {
  const response = await fetch(audio.dataset.src);
  if (!response.ok) throw new Error(response.statusText);
  return response.blob();
}

// All get their sound at once, since the order of loading must not mark a side.
async function load() {
  for (const audio of loaded.filter((each) => !each.isConnected)) URL.revokeObjectURL(audio.src);
  const waiting = [...document.querySelectorAll("audio[data-src]")].filter((audio) => !loaded.includes(audio));
  loaded = [...document.querySelectorAll("audio[data-src]")];
  if (!waiting.length) return;
  current = null;
  gateBallot();
  try {
    const blobs = await Promise.all(waiting.map(fetched));
    waiting.forEach((audio, place) => (audio.src = URL.createObjectURL(blobs[place])));
  } catch {
    gateBallot("The recordings did not load. Reload the page, or skip this pair.");
  }
}

function continueOn(next) {
  if (!next?.src) return;
  const position = current && !current.ended ? current.currentTime : 0;
  next.currentTime = position < next.duration - MIN_HEARD_SECONDS ? position : 0;
  next.play().catch(() => {}); // It is refused if another key has paused it first.
}

const ACTIONS = {
  switch: () => continueOn(sides()[current === sides()[0] ? 1 : 0]),
  original: () => continueOn(voting.querySelector(".prompt audio")),
  pause: () => (current && !current.paused ? current.pause() : continueOn(current ?? sides()[0])),
};

// Media events do not bubble.
document.addEventListener("play", ({ target }) => {
  for (const other of loaded) if (other !== target) other.pause();
  for (const audio of loaded) audio.closest(".pane")?.classList.toggle("playing", audio === target);
  current = target;
}, true);
document.addEventListener("timeupdate", () => gateBallot(), true);

voting?.addEventListener("click", ({ target }) => ACTIONS[target.closest("[data-view]")?.dataset.view]?.());
document.addEventListener("htmx:afterSwap", load);
load();
