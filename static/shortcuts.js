// The keyboard of the voting and battle pages. Each control names its own key in `aria-keyshortcuts`.
//
// The keys that vote are letters, so they act only once no other key has followed. Keys that turn out to be
// the start of a sentence go into the text box instead.

const voting = document.getElementById("voting");
const OTHER_KEYS = { 1: "a", 2: "t", 3: "x", 4: "b", "=": "+" };
const PAUSE_MS = 400; // Longer than most gaps between the keys of a word.
const DOUBLE_PRESS_MS = 200;
const MIN_VIEW_MS = 400; // Nobody has read a pair that has been shown for less.

const noKeys = () => ({ text: "", pending: [], toggled: [], wasEarly: false });
let recent = noKeys(); // The keys since the last pause.
let last = { key: "", at: 0 };
let pauseTimer, viewTimer;

const selectorOf = (key) => `[aria-keyshortcuts="${CSS.escape(OTHER_KEYS[key] ?? key.toLowerCase())}"]`;

// With several criteria, keys answer them in turn.
function controlFor(key) {
  const unanswered = voting.querySelector("fieldset:not(:has(:checked, .pending))");
  return unanswered?.querySelector(selectorOf(key)) ?? [...voting.querySelectorAll(selectorOf(key))].at(-1);
}

function cancel() {
  const { pending } = recent;
  for (const control of pending) control.classList.remove("pending");
  recent = noKeys();
  clearTimeout(pauseTimer);
  return pending;
}

function commit() {
  const pending = cancel();
  for (const control of pending) control.click();
  // The key that answers the last criterion also sends the vote.
  const control = pending.at(-1);
  if (control?.type === "radio" && control.form.checkValidity()) control.form.requestSubmit();
}

function startTyping() {
  const { text, toggled } = recent;
  cancel();
  for (const control of toggled) control.click();
  const box = voting.querySelector("textarea");
  if (!box) return;
  box.focus();
  box.setRangeText(text, box.value.length, box.value.length, "end");
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

function press(key, control) {
  const previous = recent.pending.at(-1);
  const isAgain = key === last.key;
  const isDouble = isAgain && performance.now() - last.at < DOUBLE_PRESS_MS;
  last = { key, at: performance.now() };
  recent.text += key;
  clearTimeout(pauseTimer);
  pauseTimer = setTimeout(commit, PAUSE_MS);

  const mayBeWord = recent.wasEarly || recent.toggled.some((each) => !each.dataset.reason);
  if (!control || (!isAgain && mayBeWord)) return startTyping();
  if (previous) {
    const areAnswers = previous.type === "radio" && control.type === "radio";
    const isNextAnswer = areAnswers && !control.closest("fieldset:has(.pending)");
    if (isAgain && (isDouble || !isNextAnswer)) return;
    if (!isNextAnswer) return startTyping();
  }
  if (control.matches("textarea")) {
    cancel();
    control.focus();
  } else if (control.type === "button") {
    control.click(); // It changes only the view, so it need not wait.
    if (!control.dataset.view) recent.toggled.push(control);
  } else if (voting.dataset.keys === "ready" ? !control.matches(":disabled") : control.matches(selectorOf("u"))) {
    control.classList.add("pending");
    recent.pending.push(control);
  } else {
    recent.wasEarly = true;
  }
}

function pressInBox(event) {
  if (event.key !== "Escape" && (event.key !== "Enter" || event.shiftKey)) return;
  event.preventDefault();
  if (event.key === "Enter" && event.target.dataset.draft) event.target.form.querySelector("button").click();
  else voting.focus({ preventScroll: true });
}

document.addEventListener("keydown", (event) => {
  const { key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("textarea")) return pressInBox(event);
  if (key === "Escape" || key === "Backspace") return cancel();
  if (key === "Enter" && (event.repeat || recent.pending.length)) {
    event.preventDefault();
    return commit();
  }
  if (key.length > 1 || (key === " " && !recent.text)) return;
  event.preventDefault();
  const isCapital = event.shiftKey && key !== key.toLowerCase();
  if (!event.repeat) press(key, isCapital ? null : controlFor(key));
});

document.addEventListener("pointerdown", cancel);

function awaitView() {
  voting.dataset.keys = "waiting";
  clearTimeout(viewTimer);
  viewTimer = setTimeout(() => (voting.dataset.keys = "ready"), MIN_VIEW_MS);
}

voting.addEventListener("htmx:afterSwap", () => {
  cancel();
  awaitView();
});
voting.addEventListener("images:shown", awaitView);
awaitView();
