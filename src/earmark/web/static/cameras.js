// The catalogue, and a camera described by typing.

import { notes } from "./devices.js";
import { $, count, element, sentence } from "./dom.js";
import { call, change } from "./server.js";

const PAUSE_MS = 150;
let catalog = [], latest = 0, timer, wantsFocus = false;

export const hasCatalog = () => catalog.length > 0;

async function identify() {
  const mine = ++latest;
  const text = $("#camera-inputs").disabled ? "" : $("#known").value;
  const failed = (error) => element("p", { className: "fault" }, sentence(error.message)).outerHTML;
  const html = text.trim() ? await call("typed", text).catch(failed) : "";
  if (mine !== latest) return;
  $("#typed").innerHTML = html;
  $("#nothing-typed").hidden = Boolean(html);
}

export function updateCameras(material) {
  catalog = material.catalog;
  const named = catalog.length === 1 ? catalog[0].split("/").pop() : count(catalog.length, "file");
  $("#catalog").textContent = hasCatalog() ? `In use: ${named}.` : "The models to choose among: a table, or their datasheets.";
  $("#remove-catalog").hidden = !hasCatalog();
  $("#demo-catalog").hidden = hasCatalog();
  $("#camera-inputs").disabled = !material.can_type;
  $("#camera-notes").replaceChildren(...notes(material, (name) => /^(cameras|a catalog)/i.test(name)));
  $("#tab-cameras .count").textContent = material.items.length || "";
  if (material.can_type && wantsFocus) $("#known").focus();
  wantsFocus &&= !material.can_type;
  identify();
}

$("#known").oninput = () => {
  clearTimeout(timer);
  timer = setTimeout(identify, PAUSE_MS);
};
$("#demo-catalog").onclick = () => {
  wantsFocus = true;
  change("fictional-catalog");
};
$("#remove-catalog").onclick = () => change("remove", catalog);
$("#keep-typed").onclick = async () => {
  if (!$("#known").value.trim()) return;
  wantsFocus = true;
  await change("keep-typed", $("#known").value);
  $("#known").value = "";
};
