// Building elements, and telling the user things. Names are only ever set as text.

export const $ = (selector) => document.querySelector(selector);
export const $$ = (selector) => [...document.querySelectorAll(selector)];

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export function button(text, onclick, ariaLabel = null) {
  return element("button", { type: "button", className: "small", onclick, ariaLabel }, text);
}

export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function sentence(clause) {
  return clause.replace(/^[a-z](?![^ ]*[./:])/, (first) => first.toUpperCase()).replace(/\.?$/, ".");
}

const MOST_NOTICES = 3;

/** Show a line above the work, never over it. */
export function notify(text, { fault = false } = {}) {
  const notice = element("div", { className: `notice${fault ? " fault" : ""}` }, element("span", {}, text));
  notice.append(button("Dismiss", () => notice.remove()));
  const kept = $$(".notice").filter((each) => each.firstChild.textContent !== text);
  $("#notices").replaceChildren(...kept.slice(1 - MOST_NOTICES), notice);
}
