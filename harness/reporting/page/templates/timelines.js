// One sequence, frame by frame.

const [LOWEST, STEPS] = ["(".charCodeAt(0), 50];
const [LEFT, RIGHT, TOP] = [48, 14, 16];

// A `sequence` here also has the `width` that it is drawn at, in pixels, so that its text never shrinks.
const across = (sequence, frame) => LEFT + (frame / Math.max(sequence.length - 1, 1)) * (sequence.width - LEFT - RIGHT);
const sideText = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, String(text));

function bands(sequence, spans, attributes) {
  return spans.map(([start, end]) => {
    const x = across(sequence, start);
    return svg("rect", { x, width: Math.max(across(sequence, end - 1) - x, 2), ...attributes });
  });
}

function trace(sequence, { name, levels, low, high }, style, height, { absent, reportedAbsent = [], failures = [] }) {
  const up = (share) => TOP + (1 - share) * (height - TOP - 6);
  let isDrawing = false;
  const steps = [...levels].map((character, index) => {
    const command = isDrawing ? "L" : "M";
    isDrawing = character !== " ";
    const x = across(sequence, index * sequence.step).toFixed(1);
    return isDrawing ? `${command}${x} ${up((character.charCodeAt(0) - LOWEST) / STEPS).toFixed(1)}` : "";
  });
  return svg(
    "svg", { class: "trace", viewBox: `0 0 ${sequence.width} ${height}`, role: "img", "aria-label": name },
    svg("rect", { x: LEFT, y: up(1), width: sequence.width - LEFT - RIGHT, height: up(0) - up(1), fill: "#f6f8fa" }),
    bands(sequence, absent, { class: "absent", y: up(1), height: up(0) - up(1), fill: "#d9dde3" }),
    bands(sequence, reportedAbsent, { class: "reported-absent", y: up(0) + 2, height: 4, fill: style.colour }),
    sideText(LEFT, TOP - 4, "start", name),
    sideText(LEFT - 6, up(1) + 6, "end", high),
    sideText(LEFT - 6, up(0) + 2, "end", low),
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
  const rough = Math.max(sequence.length / (sequence.width / 80), 1);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * unit).find((size) => size >= rough);
  const ticks = [];
  for (let number = Math.ceil(sequence.first / step) * step; number < sequence.first + sequence.length; number += step) {
    ticks.push(sideText(across(sequence, number - sequence.first), 14 * tags.length + 12, "middle", number));
  }
  const tagRows = tags.flatMap(([name, spans], row) => [
    ...bands(sequence, spans, { y: 14 * row + 1, height: 12, fill: "#d9dde3" }),
    sideText(LEFT + 2, 14 * row + 11, "start", name),
  ]);
  const height = 14 * tags.length + 18;
  return svg("svg", { class: "trace", viewBox: `0 0 ${sequence.width} ${height}` }, tagRows, sideText(0, height - 6, "start", "frame"), ticks);
}

function picture(pictures, sequence, failure, style) {
  const { size: [width, height], jpeg } = pictures[failure.picture];
  const caption = `Frame ${sequence.first + failure.frame}`;
  return html(
    "figure", {},
    html("button", { class: "enlarge" }, svg(
      "svg", { viewBox: `0 0 ${width} ${height}`, style: `aspect-ratio:${width}/${height}`, role: "img", "aria-label": caption },
      svg("image", { href: `data:image/jpeg;base64,${jpeg}`, width, height, preserveAspectRatio: "none" }),
      svg("polygon", { points: failure.truth, stroke: "black" }),
      svg("polygon", { points: failure.truth, stroke: "white", "stroke-dasharray": "4 3" }),
      svg("polygon", { points: failure.box, stroke: style.colour }),
    )),
    html("figcaption", {}, caption),
  );
}

async function openSequence(section, name, chosen) {
  section.timelines ??= unpacked(section.querySelector(".timelines")).json();
  const [board, { sequences, pictures, failureWords, note }] = await Promise.all([section.board, section.timelines]);
  const dialog = document.getElementById("sequence");
  show(dialog, []); // only an open dialog has a width
  const width = dialog.firstChild.clientWidth;
  const sequence = { ...sequences.find((item) => item.name === name), width };
  const chosenFirst = [...sequence.runs].sort((a, b) => (b.tracker === chosen) - (a.tracker === chosen));
  const runs = chosenFirst.map((run) => {
    const tracker = board.trackers[run.tracker];
    const title = tracker.label + (run.target && `, target ${run.target}`);
    const marks = `${run.failures.length || "no"} ${failureWords[+(run.failures.length !== 1)]}`;
    const numbers = run.failures.map(({ frame }) => sequence.first + frame);
    const pictured = run.failures.filter((failure) => "picture" in failure);
    return html(
      "div", { class: "run" },
      html("h4", {}, swatch(tracker), title, html("span", {}, marks + (run.count > 1 ? ` in one of ${run.count} runs` : ""))),
      numbers.length ? html("p", { class: "notes frames" }, `At frame ${numbers.join(", ")}`) : [],
      trace(sequence, { name: "overlap", levels: run.levels, low: 0, high: 1 }, tracker, 78, run),
      Object.entries(run.values).map(([name, value]) => trace(sequence, { name, ...value }, tracker, 54, { absent: run.absent })),
      html("div", { class: "pictures" }, pictured.map((failure) => picture(pictures, sequence, failure, tracker))),
    );
  });
  const facts = [board.title, `${sequence.length} frames`, sequence.attributes.join(", ")].filter(Boolean).join(" · ");
  const thinned = sequence.step > 1 ? ` Each point is the lowest of ${sequence.step} frames.` : "";
  const notes = html("p", { class: "notes" }, facts, html("br", {}), note + thinned);
  show(dialog, [html("h2", {}, sequence.name), ruler(sequence)], notes, runs);
}
