// The overview of all files, and one file in full.

import { $, $$, button, element } from "./dom.js";
import { player } from "./player.js";
import { address, call, change } from "./server.js";

const GROUPS = ["attention", "unexamined", "other", "pending"];
const STATES = { waiting: "Waiting", stopped: "Stopped before it was examined", "left-out": "Left out; it is still in the folder" };
const byName = new Intl.Collator("en", { numeric: true }).compare;

/** Each row's item and element, by name. */
export const rows = new Map();
let described = [], group = "", opened = null;

function outcome(item) {
  if (item.state === "done") return element("div", { className: "outcome", innerHTML: item.html });
  const bar = item.state === "working" && element("progress", { value: item.share ?? 0, ariaLabel: item.name });
  return element("div", { className: "outcome hint" }, STATES[item.state] ?? (item.step || "Starting"), bar);
}

function actions({ name, file, state }) {
  const act = (text, action, argument) => button(text, () => change(action, argument), `${text}: ${file}`);
  if (state === "left-out") return [act("Put back", "put-back", name)];
  if (state === "working") return [act("Stop", "stop", name)];
  return [state === "stopped" && act("Examine", "resume", name), act(name === file ? "Remove" : "Remove its file", "remove", [file])];
}

function show(item) {
  const row = rows.get(item.name) ?? { node: element("li") };
  const [before, { node }] = [row.item, row];
  rows.set(item.name, Object.assign(row, { item }));
  if (JSON.stringify(before) === JSON.stringify(item)) return;
  // Only the progress is replaced while work goes on, so that Stop stays under the pointer.
  if (before?.state === "working" && item.state === "working") {
    node.children[1].replaceWith(outcome(item));
    return;
  }
  const [, folder, base] = item.name.replace(/^questioned\//i, "").match(/^(?:(.*)\/)?(.*)$/s);
  const isDone = item.state === "done";
  const link = element("button", { className: "link name", disabled: !isDone }, base);
  node.className = `${item.state} ${item.group}`;
  node.onclick = ({ target }) => isDone && !target.closest(".small") && open(item.name);
  node.replaceChildren(
    element("div", {}, link, folder && element("small", {}, folder)),
    outcome(item),
    element("div", {}, ...actions(item)),
  );
  row.text = `${item.name} ${node.children[1].textContent}`.toLowerCase();
  if (opened === item.name) isDone ? open(opened, false) : close();
}

function arrange() {
  const sought = $("#search").value.trim().toLowerCase();
  const rank = ({ item }) => (item.state === "working" ? -1 : GROUPS.indexOf(item.group));
  const all = [...rows.values()].sort((a, b) => rank(a) - rank(b) || byName(a.item.name, b.item.name));
  // Moving an element takes the focus from it, so only those out of place are moved.
  let next = $("#items").firstChild;
  for (const { item, node, text } of all) {
    node.hidden = (group && item.group !== group) || !text.includes(sought);
    node.ariaCurrent = item.name === opened;
    if (node === next) next = next.nextSibling;
    else $("#items").insertBefore(node, next);
  }
  for (const filter of $$("#filters button")) {
    const { group: its } = filter.dataset;
    filter.ariaPressed = its === group;
    filter.lastChild.textContent = all.filter(({ item }) => !its || item.group === its).length;
  }
  $("#nothing-shown").hidden = all.some(({ node }) => !node.hidden);
  $("#tab-files .count").textContent = all.length || "";
  $("#welcome").hidden = all.length > 0;
  $("#workbench").hidden = all.length === 0;
}

async function open(name, focus = true) {
  opened = name;
  const { html, playable, is_picture } = await call("detail", name);
  if (opened !== name) return;
  $("#detail-title").textContent = name.replace(/^questioned\//i, "");
  $("#findings").innerHTML = html;
  const picture = is_picture && element("img", { src: address("picture", name), alt: "", onerror: () => picture.remove() });
  $("#media").replaceChildren(playable.length ? player(name, playable, $("#findings")) : picture || "");
  $("#detail").hidden = false;
  arrange();
  if (focus) $("#detail-title").focus();
}

function close() {
  const hadFocus = $("#detail").contains(document.activeElement);
  const link = rows.get(opened)?.node.querySelector(".name");
  opened = null;
  $("#detail").hidden = true;
  $("#media").replaceChildren();
  arrange();
  if (hadFocus) link?.focus();
}

export function updateFiles({ names, items, material }) {
  described = material?.items ?? described;
  [...items, ...described].forEach(show);
  const present = new Set([...names, ...described.map((item) => item.name)]);
  for (const [name, { node }] of rows) {
    if (present.has(name)) continue;
    node.remove();
    rows.delete(name);
    if (name === opened) close();
  }
  arrange();
}

$("#search").oninput = arrange;
$("#close-detail").onclick = close;
$("#files").onkeydown = ({ key }) => key === "Escape" && opened && close();
$("#filters").onclick = ({ target }) => {
  group = target.closest("button")?.dataset.group ?? group;
  arrange();
};
