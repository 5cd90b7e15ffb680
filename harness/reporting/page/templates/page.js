"use strict";

const GAP = 255;
const WIDTH = 1000;
const LEFT = 110;
const dialog = document.querySelector("dialog");

// Children that are strings become text nodes, so no name is ever read as markup.
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat());
  return element;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function stroke(style, width) {
  const dashes = style.dashes.map((length) => length * width).join(" ") || "none";
  return { fill: "none", stroke: style.colour, "stroke-width": width, "stroke-dasharray": dashes };
}

const swatch = (style) =>
  svg("svg", { class: "swatch", viewBox: "0 0 26 8" }, svg("path", { d: "M0 4h26", ...stroke(style, 2) }));

function sortBy(heading) {
  const table = heading.closest("table");
  const flipped = { ascending: "descending", descending: "ascending" }[heading.getAttribute("aria-sort")];
  const direction = flipped ?? heading.dataset.first;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction);
  const sign = direction === "ascending" ? 1 : -1;
  const compare = (...rows) => {
    const [a, b] = rows.map((row) => row.cells[heading.cellIndex]);
    if (a.dataset.value === undefined) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    const [x, y] = [a, b].map((cell) => parseFloat(cell.dataset.value));
    return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : sign * (x - y); // what is missing stays last
  };
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort(compare));
}

function drawGrid(container, board, metric) {
  const kind = container.dataset.kind;
  const rows = board.grids[kind].rows;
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
    board.trackers.map((tracker) =>
      heading({ "data-first": metric.higherIsBetter ? "ascending" : "descending" }, swatch(tracker), tracker.label)),
  );
  const body = rows.map((row, index) => {
    const sequence = kind === "sequence" && board.sequences[index];
    const label = sequence ? html("button", {}, sequence.name) : row.labels[metric.name];
    const cells = row.cells[metric.name].map((text) => html("td", { "data-value": text, style: tint(text) }, text));
    const line = html("tr", {}, html("th", { scope: "row", class: "name" }, label), cells);
    if (sequence) line.onclick = (event) => openSequence(board, sequence, cells.indexOf(event.target));
    return line;
  });
  container.querySelector("table").replaceChildren(html("thead", {}, head), html("tbody", {}, body));
}

const across = (sequence, frame) => LEFT + (frame / Math.max(sequence.length - 1, 1)) * (WIDTH - LEFT - 10);
const sideText = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, String(text));

function bands(sequence, spans, attributes) {
  return spans.map(([start, end]) => {
    const x = across(sequence, start);
    return svg("rect", { x, width: Math.max(across(sequence, end - 1) - x, 2), ...attributes });
  });
}

function trace(sequence, { name, levels, low, high }, style, height, { absent, reportedAbsent = [], failures = [] }) {
  const up = (share) => 6 + (1 - share) * (height - 12);
  let isDrawing = false;
  const steps = [...atob(levels)].map((character, index) => {
    const level = character.charCodeAt(0);
    const command = isDrawing ? "L" : "M";
    isDrawing = level !== GAP;
    const x = across(sequence, index * sequence.step).toFixed(1);
    return isDrawing ? `${command}${x} ${up(level / (GAP - 1)).toFixed(1)}` : "";
  });
  return svg(
    "svg", { class: "trace", viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": name },
    svg("rect", { x: LEFT, y: up(1), width: WIDTH - LEFT - 10, height: height - 12, fill: "#f6f8fa" }),
    bands(sequence, absent, { class: "absent", y: up(1), height: height - 12, fill: "#d9dde3" }),
    bands(sequence, reportedAbsent, { class: "reported-absent", y: up(0) + 2, height: 4, fill: style.colour }),
    sideText(0, height / 2 + 4, "start", name),
    sideText(LEFT - 6, up(1) + 6, "end", +high.toPrecision(3)),
    sideText(LEFT - 6, up(0) + 2, "end", +low.toPrecision(3)),
    svg("path", { d: steps.join(""), ...stroke(style, 1.5) }),
    failures.map(({ frame }) =>
      svg(
        "path",
        { class: "failure", d: `M${across(sequence, frame)} ${up(1)}V${up(0)}l-4 7h8l-4 -7`, stroke: "#c1121f", fill: "#c1121f" },
        svg("title", {}, `Frame ${sequence.first + frame}`),
      )),
  );
}

function ruler(sequence) {
  const tags = Object.entries(sequence.tags);
  const rough = Math.max(sequence.length / 10, 1);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * unit).find((size) => size >= rough);
  const ticks = [];
  for (let number = Math.ceil(sequence.first / step) * step; number < sequence.first + sequence.length; number += step) {
    ticks.push(sideText(across(sequence, number - sequence.first), 14 * tags.length + 14, "middle", number));
  }
  const tagRows = tags.flatMap(([name, spans], row) => [
    sideText(0, 14 * row + 10, "start", name),
    ...bands(sequence, spans, { y: 14 * row + 2, height: 8, fill: "#b7bec7" }),
  ]);
  const height = 14 * tags.length + 18;
  return svg("svg", { class: "trace", viewBox: `0 0 ${WIDTH} ${height}` }, tagRows, sideText(0, height - 4, "start", "frame"), ticks);
}

function picture(board, sequence, failure, style) {
  const { size: [width, height], jpeg } = board.pictures[failure.picture];
  return html(
    "figure", {},
    svg(
      "svg", { viewBox: `0 0 ${width} ${height}`, style: `aspect-ratio:${width}/${height}` },
      svg("image", { href: `data:image/jpeg;base64,${jpeg}`, width, height, preserveAspectRatio: "none" }),
      svg("polygon", { points: failure.truth, stroke: "black" }),
      svg("polygon", { points: failure.truth, stroke: "white", "stroke-dasharray": "4 3" }),
      svg("polygon", { points: failure.box, stroke: style.colour }),
    ),
    html("figcaption", {}, `Frame ${sequence.first + failure.frame}`),
  );
}

function openSequence(board, sequence, chosen) {
  const chosenFirst = [...sequence.runs].sort((a, b) => (b.tracker === chosen) - (a.tracker === chosen));
  const runs = chosenFirst.map((run) => {
    const tracker = board.trackers[run.tracker];
    const title = tracker.label + (run.target && `, target ${run.target}`);
    const marks = `${run.failures.length || "no"} ${board.failureWords[+(run.failures.length !== 1)]}`;
    const pictured = run.failures.filter((failure) => "picture" in failure);
    return html(
      "div", { class: "run" },
      html("h4", {}, swatch(tracker), title, html("span", {}, marks + (run.count > 1 ? ` in one of ${run.count} runs` : ""))),
      trace(sequence, { name: "overlap", levels: run.levels, low: 0, high: 1 }, tracker, 68, run),
      Object.entries(run.values).map(([name, value]) => trace(sequence, { name, ...value }, tracker, 44, { absent: run.absent })),
      html("div", { class: "pictures" }, pictured.map((failure) => picture(board, sequence, failure, tracker))),
    );
  });
  const close = html("button", {}, "Close");
  close.onclick = () => dialog.close();
  const facts = [board.title, `${sequence.length} frames`, sequence.attributes.join(", ")].filter(Boolean).join(" · ");
  dialog.replaceChildren(
    html("header", {}, close, html("h2", {}, sequence.name), html("p", { class: "notes" }, facts, html("br", {}), board.note), ruler(sequence)),
    ...runs,
  );
  dialog.showModal();
  dialog.scrollTop = 0;
}

document.addEventListener("click", (event) => {
  const heading = event.target.closest(".sortable thead th");
  if (heading) sortBy(heading);
  if (event.target === dialog) dialog.close();
});

for (const data of document.querySelectorAll("section > script")) {
  const board = JSON.parse(data.textContent);
  for (const container of data.parentElement.querySelectorAll(".grid")) {
    const select = container.querySelector("select");
    select.append(...board.metrics.map((metric) => new Option(metric.heading, metric.name)));
    select.value = board.grids[container.dataset.kind].metric;
    select.onchange = () => drawGrid(container, board, board.metrics[select.selectedIndex]);
    select.onchange();
  }
}
