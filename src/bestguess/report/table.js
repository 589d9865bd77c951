"use strict";
const FIRST_ROWS = 30;
const PRINTED_ROWS = 500;
const PAPER_PIXELS = 780; // the widest table that fits across a sheet, at the screen's type size

const table = document.querySelector("table");
const body = table.tBodies[0];
const [search, tally, more] = ["search", "status", "more"].map((id) => document.getElementById(id));
const rows = Array.from(body.rows, (element) => {
  const cells = Array.from(element.cells, (cell) => cell.textContent);
  return { element, cells, text: folded(cells.join("\n")) };
});
let limit = FIRST_ROWS;

// A search for "zurich" should find "Zürich".
function folded(text) {
  return text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
}

function show(most = limit) {
  const wanted = folded(search.value.trim());
  const found = rows.filter((row) => row.text.includes(wanted));
  const shown = found.slice(0, most);
  body.replaceChildren(...shown.map((row) => row.element));
  more.hidden = shown.length === found.length;
  const count = `${found.length.toLocaleString("en")} ${found.length === 1 ? "row" : "rows"}`;
  const matching = wanted ? ` with “${search.value.trim()}”` : "";
  if (!more.hidden) tally.textContent = `Showing the first ${most} of ${count}${matching}.`;
  else tally.textContent = wanted ? `${count}${matching}.` : "";
}

function fitToPaper() {
  const last = table.tHead.rows[0].cells[table.dataset.printed - 1];
  const width = last.offsetLeft + last.offsetWidth;
  table.style.setProperty("--print-zoom", Math.min(1, PAPER_PIXELS / width));
}

function sortBy(heading) {
  const numeric = "numeric" in heading.dataset;
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : numeric;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const words = new Intl.Collator(undefined, { numeric: true });
  const compare = numeric ? (a, b) => (a > b) - (a < b) : words.compare;
  for (const row of rows) {
    const cell = row.cells[heading.cellIndex];
    row.key = numeric ? numberIn(cell) : cell;
    row.empty = cell === "" || Number.isNaN(row.key);
  }
  // Empty cells come last in either direction.
  const sign = descending ? -1 : 1;
  rows.sort((a, b) => a.empty - b.empty || (a.empty ? 0 : sign * compare(a.key, b.key)));
  show();
}

function numberIn(cell) {
  return parseFloat(cell.replace(/[, ]/g, "").replace("−", "-").replace("∞", "Infinity"));
}

for (const heading of table.tHead.rows[0].cells) {
  heading.addEventListener("click", () => sortBy(heading));
}
search.addEventListener("input", () => show());
more.addEventListener("click", () => {
  limit = Infinity;
  show();
});
addEventListener("beforeprint", () => show(Math.max(limit, PRINTED_ROWS)));
addEventListener("afterprint", () => show());
document.getElementById("controls").hidden = rows.length < 2;
const longestName = Math.max(...rows.map((row) => row.cells[0].length));
table.style.setProperty("--name-width", `${Math.min(longestName + 1, 30)}ch`);
show(PRINTED_ROWS);
fitToPaper();
show();
