// Small behaviours that every page shares.

const LONGEST_FORMULA_EM = 40;

function typeset(root) {
  for (const formula of root.querySelectorAll(".math:not(:has(math))")) {
    const source = formula.textContent;
    const displayMode = formula.classList.contains("display");
    try {
      temml.render(source, formula, { displayMode, throwOnError: true, maxSize: [LONGEST_FORMULA_EM, 400] });
    } catch {
      formula.textContent = source;
    }
  }
}

function localiseTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  }
}

function prepare(root) {
  typeset(root);
  localiseTimes(root);
  root.querySelector("[data-select]")?.select();
}

function showProblem(text) {
  const problem = Object.assign(document.createElement("p"), { className: "problem", textContent: text });
  document.getElementById("problem").replaceChildren(problem);
}

prepare(document);
document.addEventListener("htmx:afterSwap", (event) => prepare(event.target));

// "Today's votes" turn over at the voter's own midnight.
const zone = encodeURIComponent(Intl.DateTimeFormat().resolvedOptions().timeZone);
document.cookie = `arena_zone=${zone}; path=/; max-age=31536000; samesite=lax`;

document.addEventListener("htmx:beforeRequest", ({ detail }) => {
  if (detail.requestConfig.verb !== "get") document.getElementById("problem").replaceChildren();
});
// While the server is in trouble, a failed poll must not replace what the page is saying, nor a proxy's page the voting.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.xhr.status < 502) return;
  const isOurs = detail.xhr.getResponseHeader("Content-Security-Policy") !== null;
  const isPoll = detail.requestConfig.verb === "get" && detail.requestConfig.elt.matches("[hx-trigger*=every]");
  detail.shouldSwap = isOurs && !isPoll;
  if (!isOurs && !isPoll) showProblem("The server did not answer. Try that again.");
});
document.addEventListener("htmx:sendError", ({ detail }) => {
  if (detail.requestConfig.verb !== "get") showProblem("The server did not answer. Try that again.");
});

document.addEventListener("click", ({ target }) => target.closest("[data-dismiss]")?.parentElement.remove());

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit-on-change] select")) target.form.requestSubmit();
  if (target.matches("[data-tick-all]")) {
    for (const box of target.form.querySelectorAll("[type=checkbox]")) box.checked = target.checked;
  }
});

const upload = document.getElementById("upload");
// A preview holds only for the files and options that it was made from.
upload?.addEventListener("input", () => document.getElementById("outcome").replaceChildren());
// Answers to an import's questions hold only for the files that raised them.
upload?.addEventListener("change", ({ target }) => {
  if (target.type === "file") document.getElementById("questions")?.replaceChildren();
});
upload?.addEventListener("htmx:xhr:progress", ({ detail }) => {
  const sending = document.getElementById("sending");
  sending.hidden = !detail.total || detail.loaded === detail.total;
  sending.querySelector("progress").value = detail.loaded / (detail.total || 1);
});
