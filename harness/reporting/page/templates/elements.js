// Making elements.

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

function show(dialog, header, ...content) {
  const close = html("button", {}, "Close");
  close.onclick = () => dialog.close();
  dialog.replaceChildren(html("header", {}, close, header), ...content.flat());
  if (!dialog.open) dialog.showModal();
  close.focus();
  dialog.scrollTop = 0;
}
