// One tip, for the mark that the pointer is on or that the arrow keys have reached.
const tip = document.getElementById("tip");
let current = null;

function show(mark) {
  current?.classList.remove("current");
  current = mark;
  tip.textContent = mark ? mark.dataset.tip : "";
  if (!mark) return;
  mark.classList.add("current");
  tip.style.left = "0";
  const box = mark.getBoundingClientRect();
  const left = Math.min(box.left, document.documentElement.clientWidth - tip.offsetWidth - 8);
  const above = box.top - tip.offsetHeight - 6;
  const top = above > 0 ? above : box.bottom + 6;
  tip.style.left = `${Math.max(left, 8) + scrollX}px`;
  tip.style.top = `${top + scrollY}px`;
}

// Scrolling under a still pointer is no mousemove, so it does not disturb the keyboard.
document.addEventListener("mousemove", (event) => {
  const mark = event.target.closest("[data-tip]");
  if (mark !== current) show(mark);
});
document.addEventListener("keydown", (event) => event.key === "Escape" && show(null));

for (const listing of document.querySelectorAll(".listing")) {
  const stops = [...listing.querySelectorAll(".sign, .typed")];
  listing.addEventListener("blur", () => show(null));
  listing.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (!step || event.altKey || event.metaKey || !stops.length) return;
    event.preventDefault();
    const at = stops.indexOf(current);
    const first = listing.querySelector(":target .sign") ?? stops[0];
    const next = at < 0 ? first : stops.at((at + step) % stops.length);
    next.scrollIntoView({ block: "nearest", inline: "nearest" });
    show(next);
  });
}
