"use strict";

const ROWS_AT_A_TIME = 60;

const plain = (text) => text.toLowerCase().replace(/[“”„]/g, '"').trim(); // phones type curly quotes
const asPath = (text) => plain(text).replace(/\s*(->|→|⇒)\s*/g, "->").replace(/\s*,\s*/g, ",");
const printed = (steps) => steps.map((step) => (step.length > 1 ? `(${step.join(",")})` : step[0])).join("->");

function searchKeys(row) {
  const [steps, others] = JSON.parse(row.dataset.search);
  const items = steps.flat().map(plain);
  const cells = [...row.querySelectorAll("td > bdi")].map((cell) => plain(cell.textContent));
  return { path: asPath(printed(steps)), names: new Set([...items, ...cells]), text: `${items.join(" ")} ${plain(others)}` };
}

// Text with an arrow is one whole pattern. Else each quoted name is a whole item, and each other word part of any.
function wanted(typed) {
  const whole = asPath(typed.replaceAll('"', ""));
  if (whole.includes("->")) {
    return ({ path, text }) => path === whole || path === asPath(typed) || text.includes(typed);
  }
  const terms = [...typed.matchAll(/"([^"]+)"|[^\s"]+/g)];
  return ({ names, text }) => terms.every(([word, name]) => (name ? names.has(name.trim()) : text.includes(word)));
}

// Laying out a thousand rows at each key would lag behind the typing, so more appear as the reader scrolls.
function makeScrollable(view) {
  const scroller = view.querySelector(".scroll");
  let shown = 0;
  const showMore = () => {
    shown += ROWS_AT_A_TIME;
    view.querySelectorAll("tbody tr:not([hidden])").forEach((row, at) => row.classList.toggle("later", at >= shown));
  };
  scroller.addEventListener("scroll", () => scroller.scrollTop + 2 * scroller.clientHeight > scroller.scrollHeight && showMore());
  return () => {
    shown = 0;
    showMore();
    scroller.scrollTop = 0;
  };
}

function makeSearchable(view, rows, rewind) {
  const [input, keys] = [view.querySelector("input"), rows.map(searchKeys)];
  const filter = () => {
    const matches = keys.map(wanted(plain(input.value)));
    rows.forEach((row, at) => row.toggleAttribute("hidden", !matches[at]));
    const count = (number) => number.toLocaleString("en");
    const found = `${count(matches.filter(Boolean).length)} of ${count(rows.length)} match`;
    view.querySelector(".found").textContent = input.value.trim() ? found : "";
    rewind();
  };
  input.addEventListener("input", filter);
  // Going back restores the text, a moment after the page shows.
  addEventListener("pageshow", () => setTimeout(filter));
}

function makeSortable(view, rows, rewind) {
  const headings = [...view.querySelectorAll("th")];
  const byText = new Intl.Collator("en", { numeric: true }).compare;
  const memory = view.querySelector(".sorted"); // a field, since going back restores those
  const sort = (column, sign) => {
    const isNumber = headings[column].classList.contains("number");
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[column].setAttribute("aria-sort", sign < 0 ? "descending" : "ascending");
    const key = ({ dataset, textContent }) => (isNumber ? Number(dataset.value.replace("inf", "Infinity")) : textContent);
    const byNumber = (a, b) => isNaN(a) - isNaN(b) || sign * ((a > b) - (a < b)); // those without one go last
    const keyed = rows.map((row) => [key(row.cells[column]), row]);
    keyed.sort(([a], [b]) => (isNumber ? byNumber(a, b) : sign * byText(a, b)));
    view.querySelector("tbody").append(...keyed.map(([, row]) => row));
    memory.value = `${column} ${sign}`;
    rewind();
  };
  headings.forEach((heading, column) =>
    heading.addEventListener("click", () => {
      const before = heading.getAttribute("aria-sort");
      sort(column, (before ? before === "ascending" : heading.classList.contains("number")) ? -1 : 1);
    }),
  );
  addEventListener("pageshow", () => setTimeout(() => memory.value && sort(...memory.value.split(" ").map(Number))));
}

// The browser lays the labels out, so they cannot overlap. Ribbons follow them.
function drawRibbons(flow) {
  const svg = flow.querySelector("svg");
  const node = (number) => flow.querySelector(`[data-node="${number}"]`);
  const middle = (box) => box.offsetTop + box.offsetHeight / 2;
  const ribbons = JSON.parse(flow.dataset.ribbons).map(([from, to, share]) => {
    const [a, b, ribbon] = [node(from), node(to), document.createElementNS(svg.namespaceURI, "path")];
    const [left, right] = [a.offsetLeft + a.offsetWidth, b.offsetLeft];
    const half = (left + right) / 2;
    ribbon.setAttribute("d", `M${left} ${middle(a)}C${half} ${middle(a)} ${half} ${middle(b)} ${right} ${middle(b)}`);
    ribbon.setAttribute("stroke", getComputedStyle(a).borderLeftColor);
    ribbon.setAttribute("stroke-width", Math.max(1, 26 * share));
    return ribbon;
  });
  svg.replaceChildren(...ribbons);
}

for (const view of document.querySelectorAll(".rows")) {
  const rows = [...view.querySelector("tbody").rows];
  const rewind = makeScrollable(view);
  makeSearchable(view, rows, rewind);
  makeSortable(view, rows, rewind);
  rewind();
}
for (const flow of document.querySelectorAll(".flow")) {
  new ResizeObserver(() => drawRibbons(flow)).observe(flow);
}
