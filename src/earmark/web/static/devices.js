// The enrolled devices.

import { $, button, count, element, notify, sentence } from "./dom.js";
import { chosen, send } from "./intake.js";
import { change, download } from "./server.js";

let devices = [];

/** Return the folders for files of the device that is being added, if one is named. */
export function typedFolders() {
  const [device, session] = ["#device", "#session"].map((id) => $(id).value.trim().replace(/[/\\]/g, "-"));
  return device ? [device, ...(session ? [session] : [])] : [];
}

/** Return list items for the files, among those that `wanted` picks, that are not in use. */
export function notes({ problems, unused }, wanted) {
  const note = (className, text, ...buttons) => element("li", {}, element("span", { className }, text), ...buttons);
  return [
    ...problems.filter(([name]) => wanted(name)).map(([name, why]) => note("grow fault", sentence(`${name}: ${why}`))),
    ...unused.filter(([name]) => wanted(name)).slice(0, 50).map(([name, why, isLeftOut]) =>
      note("grow hint", `${name}: ${why}`, isLeftOut && button("Put back", () => change("put-back", name), `Put back: ${name}`)),
    ),
  ];
}

function editor(device, item) {
  const name = element("input", { value: device.name, required: true, pattern: ".*\\S.*" });
  const model = element("input", { value: device.model });
  const form = element("form", {},
    element("label", {}, "New name", name),
    !device.in_library && element("label", {}, "Model (optional)", model),
    element("button", { className: "main" }, "Apply"),
    element("button", { type: "button", onclick: () => item.replaceWith(listed(device)) }, "Cancel"),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    const wanted = name.value.trim();
    if (wanted !== device.name && devices.some((other) => other.name === wanted)) {
      notify(`Another device is called ${wanted}.`, { fault: true });
      return;
    }
    form.remove();
    change("relabel", { device: device.name, name: wanted, model: model.value });
  };
  item.replaceChildren(form);
  name.select();
}

function listed(device) {
  const { name, model, recordings, pictures, sessions, files } = device;
  const facts = [
    model, recordings && count(recordings, "recording"), pictures && count(pictures, "picture"),
    sessions > 1 && count(sessions, "session"), device.in_library && "from the opened library",
  ];
  const each = (file) => element("li", {},
    element("span", { className: "grow" }, file.split("/").slice(2).join("/") || file),
    button("Remove", () => change("remove", [file]), `Remove: ${file}`),
  );
  const item = element("li", {},
    element("div", { className: "grow" }, element("b", {}, name), element("div", { className: "hint" }, facts.filter(Boolean).join(" · "))),
    button("Rename", () => editor(device, item), `Rename: ${name}`),
    button("Leave out", () => change("relabel", { device: name, name: "" }), `Leave out: ${name}`),
    files.length && element("details", {}, element("summary", {}, "Files"), element("ul", { className: "plain-list" }, ...files.map(each))),
  );
  return item;
}

export function updateDevices(material) {
  devices = material.devices;
  const line = (text, action) => element("li", {}, element("span", { className: "grow hint" }, text), action);
  if (!$("#device-list form")) $("#device-list").replaceChildren(...devices.map(listed));
  $("#device-notes").replaceChildren(
    ...material.library_files.map((file) =>
      line(`Opened library: ${file.split("/").pop()}`, button("Remove", () => change("remove", [file]), `Remove: ${file}`)),
    ),
    ...material.devices_left_out.map((name) =>
      line(`${name} is left out.`, button("Put back", () => change("put-device-back", name), `Put back: ${name}`)),
    ),
    ...notes(material, (name) => /^(reference|the case)/i.test(name)),
  );
  $("#libraries").replaceChildren(...material.libraries.map((kind) => button(`Save the ${kind}`, () => download("library", kind))));
  $("#device-validation").innerHTML = (material.validation.microphone ?? "") + (material.validation.photo ?? "");
  $("#no-devices").hidden = devices.length > 0;
  $("#tab-devices .count").textContent = devices.length || "";
}

$("#device-files").onclick = (event) => {
  if (typedFolders().length) return;
  event.preventDefault();
  notify("Name the device first.");
  $("#device").focus();
};
$("#device-files").onchange = ({ target }) => {
  send(chosen(target).map(({ parts, file }) => ({ parts: ["references", ...typedFolders(), ...parts], file })));
  $("#session").value = "";
};
$("#library-file").onchange = ({ target }) =>
  send(chosen(target).map(({ file }) => ({ parts: ["references", file.name.replace(/(\.earmark)?$/i, ".earmark")], file })));
