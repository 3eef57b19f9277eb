// The voting page's keyboard. Each control names its own key in `aria-keyshortcuts`.

const desk = document.getElementById("desk");
const OTHER_KEYS = { 1: "a", 2: "t", 3: "x", 4: "b", "=": "+" };

function controlFor(key) {
  const selector = `[aria-keyshortcuts="${CSS.escape(key)}"]`;
  const unanswered = desk.querySelector("fieldset:not(:has(:checked))");
  return unanswered?.querySelector(selector) ?? [...desk.querySelectorAll(selector)].at(-1);
}

function press(control) {
  if (control.matches("textarea")) return control.focus();
  control.click();
  // With several criteria, the key that answers the last one also sends the vote.
  if (control.type === "radio" && control.form.checkValidity()) control.form.requestSubmit();
}

function showPlain(isPlain) {
  desk.classList.toggle("as-plain", isPlain);
  document.getElementById("plain")?.setAttribute("aria-pressed", isPlain);
  localStorage.setItem("plain", isPlain);
}

// In a live battle: what was typed outlives a reload, and the newest turn is in view.
function resume() {
  const box = desk.querySelector("[data-draft]");
  if (box) box.value = sessionStorage.getItem(box.dataset.draft) ?? box.value;
  desk.querySelector(".turns > .prompt:last-of-type")?.scrollIntoView();
}

desk.addEventListener("input", ({ target }) => {
  if (target.dataset.draft) sessionStorage.setItem(target.dataset.draft, target.value);
});

desk.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.xhr.status === 200) sessionStorage.removeItem(detail.requestConfig.path);
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.isComposing) return;
  if (event.target.matches("textarea")) {
    if (event.key === "Escape" || (event.key === "Enter" && !event.shiftKey)) {
      event.preventDefault();
      if (event.key === "Enter" && event.target.dataset.draft) event.target.form.requestSubmit();
      else desk.focus();
    }
    return;
  }
  const control = controlFor(OTHER_KEYS[event.key] ?? event.key.toLowerCase());
  if (control) {
    event.preventDefault();
    press(control);
  }
});

desk.addEventListener("click", (event) => {
  // The next pair can arrive between the two halves of a double click, and must not get the second.
  if (event.detail > 1 && event.target.closest("form button")) event.preventDefault();
  if (event.target.closest("#plain")) showPlain(!desk.classList.contains("as-plain"));
});

// A vote that the server could not confirm stays on the page, and can be sent again. It counts only once.
function offerRetry(ballot, choice) {
  const answer = choice?.name ? `Your vote, “${choice.firstChild.textContent.trim()}”,` : "Your vote";
  const message = Object.assign(document.createElement("p"), {
    textContent: `${answer} is not confirmed, as the server has a problem. It is kept here, with any comment.`,
  });
  const retry = Object.assign(document.createElement("button"), { className: "primary", textContent: "Send it again" });
  retry.addEventListener("click", () => (choice ? choice.click() : ballot.requestSubmit()));
  const problem = Object.assign(document.createElement("div"), { className: "problem" });
  problem.append(message, retry);
  document.getElementById("problem").replaceChildren(problem);
  retry.focus();
}

for (const failure of ["htmx:afterRequest", "htmx:sendError"]) {
  // On the window, so that it comes after the shared script's own words.
  window.addEventListener(failure, ({ detail: { xhr, requestConfig } }) => {
    const isPassing = xhr.status === 0 || xhr.status >= 502;
    const { elt, triggeringEvent } = requestConfig;
    if (isPassing && elt.id === "ballot") offerRetry(elt, triggeringEvent.submitter);
  });
}

desk.addEventListener("htmx:afterSwap", () => {
  showPlain(desk.classList.contains("as-plain"));
  document.getElementById("announcer").textContent = desk.querySelector(".toolbar > span").textContent;
  desk.focus({ preventScroll: true });
  window.scrollTo(0, 0);
  resume();
});

showPlain(localStorage.getItem("plain") === "true");
resume();
