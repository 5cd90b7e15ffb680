// Sorting, and the grids of scores. The reader's choices are kept in the history, so Back and Reload bring them back.

const TRACKERS_ON_PAPER = 8;
const choices = history.state ?? {};
const remember = () => history.replaceState(choices, "");

function choose(table, choice) {
  choices[table.id] = { ...choices[table.id], ...choice };
  remember();
}

const headingsOf = (table) => [...[...table.tHead.rows].at(-1).cells];

function sortBy(heading) {
  const table = heading.closest("table");
  const flipped = { ascending: "descending", descending: "ascending" }[heading.getAttribute("aria-sort")];
  choose(table, { column: heading.cellIndex, direction: flipped ?? heading.dataset.first });
  sort(table);
}

function sort(table) {
  const { column, direction } = choices[table.id] ?? {};
  const headings = headingsOf(table);
  if (!headings[column]) return;
  for (const other of headings) other.removeAttribute("aria-sort");
  headings[column].setAttribute("aria-sort", direction);
  const sign = direction === "ascending" ? 1 : -1;
  const compare = (...rows) => {
    const [a, b] = rows.map((row) => row.cells[column]);
    if (a.dataset.value === undefined) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    const [x, y] = [a, b].map((cell) => parseFloat(cell.dataset.value));
    return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : sign * (x - y); // what is missing stays last
  };
  for (const body of table.tBodies) body.append(...[...body.querySelectorAll("tr:not(.group)")].sort(compare));
}

// The head and the body of a table, for the trackers from `start` to before `end`.
function gridParts(board, kind, metric, start, end) {
  const rows = board.kinds[kind].rows;
  const numbers = rows.flatMap((row) => row.cells[metric.name].map(parseFloat)).filter(isFinite);
  const low = numbers.reduce((a, b) => Math.min(a, b), Infinity);
  const high = numbers.reduce((a, b) => Math.max(a, b), -Infinity);
  // The worse the score, the stronger the tint, so that trouble stands out.
  const tint = (text) => {
    const share = (parseFloat(text) - low) / (high - low);
    return isFinite(share) ? `background:rgb(226 96 58/${0.6 * (metric.higherIsBetter ? 1 - share : share)})` : "";
  };
  const heading = (attributes, ...content) => html("th", { scope: "col", ...attributes }, html("button", {}, content));
  const head = html(
    "tr", {},
    heading({ class: "name", "data-first": "ascending" }, kind[0].toUpperCase() + kind.slice(1)),
    board.trackers.slice(start, end).map((tracker) =>
      heading({ "data-first": metric.higherIsBetter ? "ascending" : "descending" }, swatch(tracker), tracker.label)),
  );
  const body = rows.map((row) => {
    const label = row.labels?.[metric.name] ?? html("button", { class: "sequence" }, row.name);
    const texts = row.cells[metric.name].slice(start, end);
    const cells = texts.map((text) => html("td", { "data-value": text, style: tint(text) }, text));
    return html("tr", {}, html("th", { scope: "row", class: "name" }, label), cells);
  });
  return [html("thead", {}, head), html("tbody", {}, body)];
}

function setUpGrid(container, board) {
  const { kind } = container.dataset;
  const [select, table, printed] = ["select", "table", ".printed"].map((part) => container.querySelector(part));
  const metric = () => board.metrics[select.selectedIndex];
  const draw = () => {
    table.replaceChildren(...gridParts(board, kind, metric(), 0, Infinity));
    sort(table);
  };
  select.append(...board.metrics.map(({ heading, name }) => new Option(heading, name)));
  select.value = choices[table.id]?.metric;
  if (!metric()) select.value = board.kinds[kind].metric;
  select.onchange = () => {
    choose(table, { metric: select.value });
    draw();
  };
  // A large grid takes long to lay out, so it waits until it is near the screen.
  const watcher = new IntersectionObserver((seen) => seen.at(-1).isIntersecting && !table.tHead && draw(), { rootMargin: "100%" });
  if (board.kinds[kind].rows.length * board.trackers.length < 2000) draw();
  else watcher.observe(container);
  // Paper does not scroll, so it gets a few trackers at a time.
  addEventListener("beforeprint", () => {
    printed.replaceChildren();
    for (let start = 0; start < board.trackers.length; start += TRACKERS_ON_PAPER) {
      printed.append(html("table", {}, gridParts(board, kind, metric(), start, start + TRACKERS_ON_PAPER)));
    }
  });
  addEventListener("afterprint", () => printed.replaceChildren());
}
