// Two images in equal boxes. They appear together, zoom and pan together, and can be flipped in one place.

const voting = document.getElementById("voting");
const MOST_ZOOM = 16;
const STEPS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const pointers = new Map();
let view = { zoom: 1, x: 0, y: 0 }; // x and y are the shift, as shares of the box.

const panes = () => voting.querySelector(".panes:has(.picture)");

function show(zoom, x, y) {
  const reach = (zoom - 1) / 2;
  view = { zoom, x: Math.max(-reach, Math.min(reach, x)), y: Math.max(-reach, Math.min(reach, y)) };
  for (const [name, value] of Object.entries(view)) panes()?.style.setProperty(`--${name}`, value);
}

// The point at (x, y) from the centre of the box stays where it is.
function zoomBy(factor, x = 0, y = 0) {
  const zoom = Math.max(1, Math.min(MOST_ZOOM, view.zoom * factor));
  show(zoom, x - ((x - view.x) * zoom) / view.zoom, y - ((y - view.y) * zoom) / view.zoom);
}

function zoomAt({ target, clientX, clientY }, factor) {
  const box = target.closest(".picture").getBoundingClientRect();
  zoomBy(factor, (clientX - box.left) / box.width - 0.5, (clientY - box.top) / box.height - 0.5);
}

const ACTIONS = {
  flip: ({ dataset }) => (dataset.only = dataset.only === "a" ? "b" : "a"),
  nearer: () => zoomBy(1.5),
  further: () => zoomBy(1 / 1.5),
  reset: ({ dataset }) => {
    delete dataset.only;
    show(1, 0, 0);
  },
};

// Nobody may vote on what they have not seen, and the order of loading must not mark a side.
async function awaitImages() {
  const shown = panes();
  if (!shown) return;
  show(1, 0, 0);
  const choices = [...voting.querySelectorAll("#ballot fieldset")];
  for (const choice of choices) choice.disabled = true;
  const loads = await Promise.allSettled([...voting.querySelectorAll("img")].map((image) => image.decode()));
  shown.dataset.state = loads.some(({ status }) => status === "rejected") ? "failed" : "ready";
  for (const choice of choices) choice.disabled = shown.dataset.state === "failed";
  voting.dispatchEvent(new Event("images:shown"));
}

voting.addEventListener("click", ({ target }) => ACTIONS[target.closest("[data-view]")?.dataset.view]?.(panes()));
voting.addEventListener("dblclick", (event) => event.target.closest(".picture") && zoomAt(event, view.zoom > 1 ? 0 : 3));

voting.addEventListener("wheel", (event) => {
  if (!event.target.closest(".picture")) return;
  event.preventDefault();
  zoomAt(event, Math.exp(-event.deltaY / 400));
}, { passive: false });

voting.addEventListener("pointerdown", (event) => {
  const box = event.target.closest(".picture");
  if (!box) return;
  box.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, event);
});

voting.addEventListener("pointermove", (event) => {
  const before = pointers.get(event.pointerId);
  if (!before) return;
  pointers.set(event.pointerId, event);
  const other = [...pointers.values()].find((each) => each !== event);
  const apart = (one) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;
  if (other) return zoomAt(event, apart(event) / apart(before));
  const box = event.target.closest(".picture").getBoundingClientRect();
  show(view.zoom, view.x + (event.clientX - before.clientX) / box.width, view.y + (event.clientY - before.clientY) / box.height);
});

voting.addEventListener("lostpointercapture", ({ pointerId }) => pointers.delete(pointerId));

document.addEventListener("keydown", (event) => {
  if (!STEPS[event.key] || view.zoom === 1 || !panes() || event.target.matches("textarea, input")) return;
  event.preventDefault();
  show(view.zoom, view.x + STEPS[event.key][0] / 8, view.y + STEPS[event.key][1] / 8);
});

voting.addEventListener("htmx:afterSwap", awaitImages);
awaitImages();
