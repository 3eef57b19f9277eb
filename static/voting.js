// The voting and battle pages: views, reasons, drafts, focus and retries. The keyboard is in shortcuts.js.

import { areShown, showDifferences } from "./differences.js";

const voting = document.getElementById("voting");

function showPlain(isPlain) {
  voting.classList.toggle("as-plain", isPlain);
  document.getElementById("plain")?.setAttribute("aria-pressed", isPlain);
  localStorage.setItem("plain", isPlain);
  showDifferences(localStorage.getItem("differences") === "true");
}

function toggleDifferences() {
  localStorage.setItem("differences", !areShown());
  showDifferences(!areShown());
}

function toggleReason({ form, dataset }) {
  const { reason } = form.elements;
  reason.value = reason.value === dataset.reason ? "" : dataset.reason;
  for (const button of form.querySelectorAll("[data-reason]")) {
    button.setAttribute("aria-pressed", button.dataset.reason === reason.value);
  }
}

function unfold(button) {
  const isOpen = button.getAttribute("aria-pressed") !== "true";
  button.setAttribute("aria-pressed", isOpen);
  for (const folded of voting.querySelectorAll(".sources")) folded.open = isOpen;
}

// In a live battle: what was typed outlives a reload, the newest turn is in view, and keys go to the message box.
// On a touch screen only if they did before, since its keyboard would cover the answers.
function resume(wasTyping) {
  const box = voting.querySelector("[data-draft]");
  if (box) box.value = sessionStorage.getItem(box.dataset.draft) ?? box.value;
  if (wasTyping || !matchMedia("(pointer: coarse)").matches) box?.focus({ preventScroll: true });
  voting.querySelector(".turns > .prompt:last-of-type")?.scrollIntoView();
  // The outputs answer a conversation's last message, which may be far down.
  const latest = voting.querySelector(".prompt > .latest");
  latest?.parentElement.scrollBy(0, latest.getBoundingClientRect().top - latest.parentElement.getBoundingClientRect().top);
}

voting.addEventListener("input", ({ target }) => {
  if (target.dataset.draft) sessionStorage.setItem(target.dataset.draft, target.value);
});

let wasTyping = false;

voting.addEventListener("htmx:beforeSwap", ({ detail }) => {
  wasTyping = document.activeElement.matches("[data-draft]");
  if (detail.xhr.status === 200) sessionStorage.removeItem(detail.requestConfig.path);
});

voting.addEventListener("click", (event) => {
  // The next pair can arrive between the two halves of a double click, and must not get the second.
  if (event.detail > 1 && event.target.closest("form button")) event.preventDefault();
  if (event.target.closest("#unfold")) unfold(event.target.closest("#unfold"));
  if (event.target.closest("#plain")) showPlain(!voting.classList.contains("as-plain"));
  if (event.target.closest("#differences")) toggleDifferences();
  if (event.target.closest("[data-reason]")) toggleReason(event.target.closest("[data-reason]"));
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

voting.addEventListener("htmx:afterSwap", () => {
  showPlain(voting.classList.contains("as-plain"));
  document.getElementById("announcer").textContent = voting.querySelector(".toolbar > span").textContent;
  voting.focus({ preventScroll: true });
  window.scrollTo(0, 0);
  resume(wasTyping);
});

showPlain(localStorage.getItem("plain") === "true");
resume(false);
