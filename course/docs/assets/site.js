// On a narrow screen the theme's menu and search open from labels, which a keyboard cannot reach.
for (const [id, name] of [["__drawer", "Menu"], ["__search", "Search"]]) {
  const label = document.querySelector(`.md-header__button[for="${id}"]`);
  label.tabIndex = 0;
  label.setAttribute("role", "button");
  label.setAttribute("aria-label", name);
  // The theme already takes Enter on a label as a click.
  label.addEventListener("keydown", (event) => {
    if (event.key !== " ") return;
    event.preventDefault();
    label.click();
  });
}

// The search reads `-`, `+`, `:` and quotes as operators, so `--seed` would leave out what it names.
// The theme takes the query from this property, so it gets only the words.
{
  const typed = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value");
  Object.defineProperty(document.querySelector(".md-search__input"), "value", {
    get() {
      return typed.get.call(this).replace(/[^\p{L}\p{N}_]/gu, " ");
    },
    set: typed.set,
  });
}

// On a phone, a table of three columns or more is drawn as a list, with a label on each cell.
for (const table of document.querySelectorAll("article table:not([class])")) {
  const labels = [...table.querySelectorAll("th")].map((cell) => cell.textContent);
  table.toggleAttribute("data-wide", labels.length > 2);
  for (const cell of table.querySelectorAll("td")) {
    if (labels[cell.cellIndex]) cell.dataset.label = labels[cell.cellIndex];
  }
}

// And the two columns of a failure's report are drawn one below the other.
for (const block of document.querySelectorAll(".language-text, .language-console")) {
  const text = block.querySelector("code").textContent;
  const stacked = text.replace(/^( +the runner sent +)your code sent(\n.+)*/gm, (table, left) => {
    const half = (...range) => table.split("\n").map((row) => row.slice(...range).trimEnd());
    return [...half(2, left.length), "", ...half(left.length)].join("\n");
  });
  if (stacked === text) continue;
  const copy = block.cloneNode(true);
  copy.querySelector("code").textContent = stacked;
  copy.querySelectorAll("[id]").forEach((element) => element.removeAttribute("id"));
  copy.classList.add("stacked");
  block.classList.add("side-by-side");
  block.after(copy);
}
