// Search the sections listed in search-index.js. That is a script, not JSON, so that it loads from file:// too.
const box = document.querySelector("nav#site input");
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function score(section, words) {
  const title = plain(section.title);
  const text = plain(section.text);
  if (!words.every((word) => title.includes(word) || text.includes(word))) return 0;
  return words.reduce((sum, word) => sum + (title.includes(word) ? 20 : 0) + Math.min(5, text.split(word).length - 1), 0);
}

function entry(section) {
  const item = document.createElement("li");
  const link = Object.assign(document.createElement("a"), { href: section.link, textContent: section.title });
  item.append(link, Object.assign(document.createElement("small"), { textContent: section.page }));
  return item;
}

box.addEventListener("input", () => {
  const words = plain(box.value).split(/[\s-]+/).filter(Boolean);
  const best = SECTIONS.map((section) => [score(section, words), section])
    .filter(([points]) => points > 0)
    .sort((first, second) => second[0] - first[0])
    .slice(0, 20)
    .map(([, section]) => entry(section));
  const nothing = words.length ? [Object.assign(document.createElement("li"), { textContent: "Nothing found." })] : [];
  document.querySelector("#found").replaceChildren(...(best.length ? best : nothing));
  document.querySelector("#parts").hidden = words.length > 0;
});
