// The files that the page holds, packed.

function unpacked(element, type = "") {
  const text = atob(element.dataset.packed);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream, { headers: { "Content-Type": type } });
}

async function loadFigure(image) {
  image.src = URL.createObjectURL(await unpacked(image, "image/svg+xml").blob());
}

async function asPng(image) {
  await image.decode();
  const scale = 300 / 96;
  const canvas = html("canvas", { width: image.naturalWidth * scale, height: image.naturalHeight * scale });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

// A button holds its file, or makes it from its figure.
async function download(button) {
  const figure = button.closest("figure");
  const name = button.dataset.name ?? `${figure.dataset.name}.${button.textContent.toLowerCase()}`;
  const source = button.dataset.packed ? button : figure.querySelector("img");
  const file = await (name.endsWith(".png") ? asPng(source) : unpacked(source).blob());
  html("a", { href: URL.createObjectURL(file), download: name }).click();
}
