"use strict";

const byId = (id) => document.getElementById(id);

function makeSearchable(rows) {
  const words = (row) => [...row.querySelectorAll("td:not(.number)")].map((cell) => cell.textContent);
  const texts = rows.map((row) => words(row).join(" ").toLowerCase());
  byId("search").addEventListener("input", ({ target }) => {
    const wanted = target.value.toLowerCase().split(/\s+/).filter(Boolean);
    rows.forEach((row, at) => (row.hidden = !wanted.every((word) => texts[at].includes(word))));
    const shown = rows.filter((row) => !row.hidden).length;
    byId("found").textContent = wanted.length ? `${shown} of ${rows.length} match` : "";
  });
}

function makeSortable(table, rows) {
  const headings = [...table.tHead.rows[0].cells];
  const byText = new Intl.Collator("en", { numeric: true }).compare;
  const number = (cell) => (cell.dataset.value === "inf" ? Number.MAX_VALUE : Number(cell.dataset.value) || 0);
  headings.forEach((heading, column) =>
    heading.addEventListener("click", () => {
      const isNumber = heading.classList.contains("number");
      const before = heading.getAttribute("aria-sort");
      const descending = before ? before === "ascending" : isNumber;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
      const compare = (a, b) => (isNumber ? number(a) - number(b) : byText(a.textContent, b.textContent));
      const sign = descending ? -1 : 1;
      table.tBodies[0].append(...[...rows].sort((a, b) => sign * compare(a.cells[column], b.cells[column])));
    }),
  );
}

async function drawFlow() {
  const packed = Uint8Array.from(atob(byId("library").textContent), (letter) => letter.charCodeAt(0));
  const unpacked = new Response(packed).body.pipeThrough(new DecompressionStream("gzip"));
  const library = document.createElement("script");
  library.textContent = await new Response(unpacked).text();
  document.head.append(library);
  const font = { family: "system-ui, sans-serif", size: 13, color: "#1c2430" };
  const layout = { font, margin: { l: 2, r: 2, t: 12, b: 12 } };
  const trace = JSON.parse(byId("trace").textContent);
  await Plotly.newPlot("flow", [trace], layout, { displayModeBar: false, responsive: true });
}

if (byId("rows")) {
  const rows = [...byId("rows").tBodies[0].rows];
  makeSearchable(rows);
  makeSortable(byId("rows"), rows);
}
const drawn = byId("flow") ? drawFlow() : Promise.resolve();
