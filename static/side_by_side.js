import { areShown, showDifferences } from "./differences.js";

const button = document.getElementById("differences");
button?.addEventListener("click", () => showDifferences(!areShown()));
document.addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
  if (key === "d" && !(ctrlKey || metaKey || altKey)) button?.click();
});
showDifferences(true);
