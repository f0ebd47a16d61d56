"use strict";
// No score is computed here: each choice has a conclusion and a leaderboard that rbtui rendered and
// escaped. The script only swaps those, and hides and counts findings.
const byId = id => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const filters = ["severity", "category", "beta", "agent", "show"].map(byId);
const [severity, category, beta, agent, show] = filters;
const [board, listed, rest, unfold, reset] = ["board", "listed", "rest", "unfold", "reset"].map(byId);
const boards = new Map(all("[data-choice]").map(script => [script.dataset.choice, script]));
const prs = all(".pr");
const usual = select => select.querySelector("[selected]").value;
const isSet = select => select.value !== usual(select);
const choiceOf = (...selects) => selects.map(select => select.value).join("|");
const readFilters = () => Object.fromEntries(filters.map(select => [select.id, select.value]));
// Counting asks for these once for each finding, and a select is slow to answer.
let chosen = readFilters();
let shownChoice = choiceOf(severity, category, beta);

function showBoard() {
  const choice = choiceOf(severity, category, beta);
  if (choice !== shownChoice) {
    const wasOpen = byId("figures")?.open;
    board.innerHTML = boards.get(choice).textContent;
    if (wasOpen) byId("figures").open = true;
    shownChoice = choice;
  }
  for (const option of severity.options) option.disabled = !boards.has(choiceOf(option, category, beta));
  for (const option of category.options) option.disabled = !boards.has(choiceOf(severity, option, beta));
  document.body.classList.toggle("filtered", [severity, category, beta].some(isSet));
}

// `kinds` lists each severity and category that a finding may count as. An empty one is not known.
const fits = ([ownSeverity, ownCategory], open) =>
  (!chosen.severity || ownSeverity === chosen.severity || (open && !ownSeverity))
  && (!chosen.category || ownCategory === chosen.category || (open && !ownCategory));
const mayPass = kinds => kinds.some(kind => fits(kind, true));
const surelyPasses = kinds => kinds.every(kind => fits(kind, false));
const isChosen = name => !chosen.agent || name === chosen.agent;
const isWanted = (missed, byAll) => !chosen.show || (missed && (byAll || chosen.show === "misses"));

function filterFindings(pr) {
  for (const topic of all(".topic", pr)) {
    const isGolden = "kinds" in topic.dataset;
    const inside = isGolden && mayPass(JSON.parse(topic.dataset.kinds));
    const lines = all("li", topic);
    for (const line of lines) {
      const names = all("b", line), kinds = JSON.parse(line.dataset.kinds ?? "[]");
      for (const name of names) name.hidden = !isChosen(name.textContent);
      for (const tag of all(".pending", line))
        tag.hidden = !mayPass(kinds) || (tag.matches(".maybe") && surelyPasses(kinds));
      line.hidden = !(inside || mayPass(kinds)) || (chosen.show && !line.matches(".miss"))
        || (names.length > 0 && names.every(name => name.hidden));
    }
    const hasLines = lines.some(line => !line.hidden);
    topic.classList.toggle("outside", isGolden && !inside);
    topic.hidden = !(inside || hasLines) || !isWanted(hasLines, "missedByAll" in topic.dataset);
  }
}

function countsOf(pr) {
  const [problems, findings] = pr.tally ??= JSON.parse(pr.dataset.tally);
  const counts = { known: 0, missed: 0, doubtful: 0, pending: 0, findings: 0 };
  for (const [kinds, misses, byAll] of problems) {
    const own = misses.filter(([name]) => isChosen(name));
    if (!mayPass(kinds) || !isWanted(own.length > 0, byAll)) continue;
    counts.known += 1;
    counts.missed += chosen.agent ? own.length : byAll;
    counts.doubtful += own.filter(([, doubtful]) => doubtful).length;
  }
  for (const [kinds, name, pending, times] of chosen.show ? [] : findings) {
    if (!isChosen(name) || !mayPass(kinds)) continue;
    counts.findings += times;
    if (pending || !surelyPasses(kinds)) counts.pending += times;
  }
  return counts;
}

const withCommas = new Intl.NumberFormat("en");
function writeCounts(place, counts) {
  for (const span of all("[data-count]", place)) {
    const count = counts[span.dataset.count] ?? 0;
    if (count === Number(span.dataset.n)) continue;
    span.dataset.n = count;
    span.firstChild.textContent = withCommas.format(count);
  }
}

function showPrs() {
  const narrowed = [severity, category, show].some(isSet), total = {}, others = [];
  for (const pr of prs) {
    const counts = countsOf(pr);
    for (const name in counts) total[name] = (total[name] ?? 0) + counts[name];
    writeCounts(pr.firstChild, counts);
    pr.hidden = narrowed && !counts.known && !counts.findings;
    if (narrowed && !counts.known && !pr.hidden) others.push(pr);
    if (pr.open) filterFindings(pr);
  }
  if (others.length || rest.lastChild.firstChild) {
    listed.append(...prs);
    rest.lastChild.append(...others);
  }
  writeCounts(byId("total"), total);
  rest.hidden = !others.length;
  rest.querySelector("i").textContent = others.length;
  byId("none").hidden = !narrowed || prs.some(pr => !pr.hidden);
  byId("prs").classList.toggle("one-reviewer", isSet(agent));
}

function applyFilters() {
  chosen = readFilters();
  showBoard();
  showPrs();
  reset.disabled = !filters.some(isSet);
  // In the query, so that the fragment stays free for places on the page.
  const address = new URL(location);
  for (const select of filters)
    if (isSet(select)) address.searchParams.set(select.id, select.value);
    else address.searchParams.delete(select.id);
  if (address.href !== location.href) history.replaceState(null, "", address);
}

// What this report does not offer is dropped, also from the address.
function readAddress() {
  const asked = new URLSearchParams(location.search);
  for (const select of filters) {
    select.value = asked.get(select.id) ?? usual(select);
    if (select.selectedIndex < 0) select.value = usual(select);
  }
  if (!boards.has(choiceOf(severity, category, beta))) category.value = "";
  applyFilters();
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
    const pr = prs[index++];
    if (pr.hidden) continue;
    fill(pr);
    pr.open = true;
  }
  if (index < prs.length) opening = setTimeout(openFrom, 0, index);
}

function unfoldAll(open) {
  unfold.classList.toggle("opened", open);
  unfold.textContent = open ? "Close all" : "Open all";
  clearTimeout(opening);
  rest.open = open;
  if (open) openFrom(0);
  else for (const pr of prs) pr.open = false;
}

// A link opens its finding's PR, drops the filters that would hide it, and points out its reviewer.
function follow({ hash, dataset }) {
  const pr = prs.find(pr => pr.dataset.key === dataset.pr);
  fill(pr);
  pr.open = true;
  const target = byId(hash.slice(1)) ?? pr;
  if (dataset.agent && !isChosen(dataset.agent)) agent.value = "";
  applyFilters();
  if (target.closest("[hidden], .outside")) {
    for (const select of [severity, category, agent, show]) select.value = "";
    applyFilters();
  }
  if (rest.contains(pr)) rest.open = true;
  for (const line of all(".pointed")) line.classList.remove("pointed");
  for (const name of all("li b", pr))
    if (name.textContent === dataset.agent) name.closest("li").classList.add("pointed");
  target.scrollIntoView();
}

document.addEventListener("click", ({ target }) => {
  const link = target.closest("a[data-pr]");
  if (link) follow(link);
});
for (const pr of prs) pr.addEventListener("toggle", () => pr.open && fill(pr));
for (const select of filters)
  select.addEventListener("change", () => {
    applyFilters();
    if (show.value) unfoldAll(true);
  });
reset.addEventListener("click", () => {
  for (const select of filters) select.value = usual(select);
  applyFilters();
});
unfold.addEventListener("click", () => unfoldAll(!unfold.matches(".opened")));
addEventListener("popstate", readAddress);

// A printed page cannot be unfolded.
addEventListener("beforeprint", () => {
  const folded = all("details:not(.pr):not([open])");
  for (const details of folded) details.open = true;
  addEventListener("afterprint", () => folded.forEach(details => details.open = false), { once: true });
});

for (const controls of all(".controls")) controls.hidden = false;
if (location.search) readAddress();
else showBoard();
if (show.value) unfoldAll(true);
const addressed = all("a[data-pr]").find(link => link.hash === location.hash);
if (addressed) follow({ hash: addressed.hash, dataset: { pr: addressed.dataset.pr } });
