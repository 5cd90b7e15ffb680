// Starts the page, and answers clicks.

const PAPER_WIDTH = 680;

function enlarge(button) {
  const copy = button.firstElementChild.cloneNode(true);
  copy.classList.toggle("wide", Boolean(button.closest(".strip")));
  const title = html("p", {}, copy.alt ?? copy.getAttribute("aria-label"));
  show(document.getElementById("enlarged"), title, html("div", { class: "scroll" }, copy));
}

document.addEventListener("click", ({ target }) => {
  const actions = {
    ".sortable th[data-first]": sortBy,
    ".download": download,
    ".enlarge": enlarge,
    ".sequence, [data-kind=sequence] td": (element) => {
      const name = element.closest("tr").cells[0].textContent;
      openSequence(element.closest("section"), name, element.cellIndex - 1);
    },
  };
  for (const [selector, act] of Object.entries(actions)) if (target.closest(selector)) act(target.closest(selector));
  if (target instanceof HTMLDialogElement) target.close();
});

// Following a link within the page makes an entry in the history that has no choices yet.
addEventListener("popstate", remember); // unlike hashchange, it comes before the reader can leave
addEventListener("beforeprint", () => {
  for (const part of document.querySelectorAll(".losses, .metrics")) part.open = true;
  for (const table of document.querySelectorAll(".leaderboard, .plain")) {
    table.style.width = "min-content";
    table.style.setProperty("--on-paper", Math.min(PAPER_WIDTH / table.scrollWidth, 1));
    table.style.width = "";
  }
});

async function setUpBoard(data) {
  const section = data.closest("section");
  const board = await (section.board = unpacked(data).json());
  for (const container of section.querySelectorAll(".grid")) setUpGrid(container, board);
}

document.querySelectorAll(".leaderboard, .plain").forEach(sort);
Promise.all([
  ...[...document.querySelectorAll("template.grids")].map(setUpBoard),
  ...[...document.querySelectorAll("img[data-packed]")].map(loadFigure),
]).then(() => document.body.removeAttribute("aria-busy"));
