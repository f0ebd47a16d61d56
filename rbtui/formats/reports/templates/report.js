"use strict";
// Nothing is computed here: each choice has a leaderboard that rbtui rendered and escaped.
const [severity, category, beta, agent, board, unfold] =
  ["severity", "category", "beta", "agent", "board", "unfold"].map(id => document.getElementById(id));
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const boards = new Map(all("[data-choice]").map(script => [script.dataset.choice, script]));
const prs = all(".pr");
const firstBeta = beta.value;

function showBoard() {
  const chosen = boards.get([severity.value, category.value, beta.value].join("|"));
  board.innerHTML = chosen.textContent;
  for (const option of severity.options)
    option.disabled = !boards.has([option.value, category.value, beta.value].join("|"));
  for (const option of category.options)
    option.disabled = !boards.has([severity.value, option.value, beta.value].join("|"));
  const filtered = Boolean(severity.value || category.value || beta.value !== firstBeta);
  document.body.classList.toggle("filtered", filtered);
}

// A finding that has no label yet may belong to any slice, so it stays.
function isOutside(element) {
  const facets = element.dataset.facets?.split("|") ?? [];
  return [severity, category].some((choice, i) => choice.value && facets[i] && facets[i] !== choice.value);
}

function filterFindings(pr) {
  for (const topic of all(".topic", pr)) {
    const remarks = all("li", topic);
    for (const remark of remarks) {
      const names = all("b", remark);
      for (const name of names) name.hidden = Boolean(agent.value) && name.textContent !== agent.value;
      remark.hidden = isOutside(remark) || (names.length > 0 && names.every(name => name.hidden));
    }
    topic.hidden = topic.dataset.facets ? isOutside(topic) : remarks.every(remark => remark.hidden);
  }
}

function fill(pr) {
  const source = pr.querySelector("noscript");
  if (source) source.outerHTML = source.textContent;
  filterFindings(pr);
}

// A few at a time, so that the page answers while hundreds open.
let opening;
function openFrom(index) {
  const until = performance.now() + 12;
  while (index < prs.length && performance.now() < until) {
    fill(prs[index]);
    prs[index++].open = true;
  }
  if (index < prs.length) opening = setTimeout(openFrom, 0, index);
}

// A cell of the grid opens its PR, whatever the filters, and points out what its reviewer said there.
function openCell({ hash, dataset }) {
  const pr = prs.find(pr => pr.dataset.key === dataset.pr);
  if (agent.value !== dataset.agent) agent.value = "";
  fill(pr);
  if (document.getElementById(hash.slice(1)).hidden) {
    severity.value = category.value = "";
    showBoard();
  }
  pr.open = true;
  prs.filter(pr => pr.open).forEach(filterFindings);
  for (const remark of all(".pointed")) remark.classList.remove("pointed");
  for (const name of all("li b", pr))
    if (name.textContent === dataset.agent) name.closest("li").classList.add("pointed");
}

document.addEventListener("click", ({ target }) => target.matches("a[data-pr]") && openCell(target));
for (const pr of prs) pr.addEventListener("toggle", () => pr.open && fill(pr));
for (const choice of [severity, category, beta]) choice.addEventListener("change", showBoard);
for (const choice of [severity, category, agent])
  choice.addEventListener("change", () => prs.filter(pr => pr.open).forEach(filterFindings));
unfold.addEventListener("click", () => {
  const open = unfold.classList.toggle("opened");
  unfold.textContent = open ? "Close all" : "Open all";
  clearTimeout(opening);
  if (open) openFrom(0);
  else for (const pr of prs) pr.open = false;
});

// A printed page cannot be unfolded.
addEventListener("beforeprint", () => {
  const folded = all("details:not(.pr):not([open])");
  for (const details of folded) details.open = true;
  addEventListener("afterprint", () => folded.forEach(details => details.open = false), { once: true });
});
for (const controls of all(".controls")) controls.hidden = false;
