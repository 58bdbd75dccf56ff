// A recording's waveform and player. Marked stretches and edits play when they are clicked.

import { button, element, notify } from "./dom.js";
import { address, call } from "./server.js";

const VERSIONS = { received: "As received", restored: "Shift undone" };
// A cut is a moment, and is heard with what lies on either side.
const SHORTEST_HEARD_S = 0.5, AROUND_S = 2;
// A longer recording is converted for the browser only once it is played.
const LOADED_AHEAD_S = 600;

function drawn(peaks) {
  const strokes = peaks.map((peak, at) => `M${at + 0.5} ${50 - peak / 2 - 0.5}v${peak + 1}`).join("");
  return `<svg viewBox="0 0 ${peaks.length} 100" preserveAspectRatio="none"><path d="${strokes}"/></svg>`;
}

/** Return a player for `name`, and give the marks in `findings` their buttons. */
export function player(name, versions, findings) {
  const audio = element("audio", { controls: true, preload: "none", src: address("received", name) });
  const wave = element("div", { className: "wave", ariaHidden: "true" });
  const head = element("i");
  const switches = versions.map((version) =>
    button(VERSIONS[version], () => cue(version, audio.currentTime, stopAt, !audio.paused)),
  );
  let current, stopAt = Infinity, timer, seconds = 0;

  function cue(version, start, end = Infinity, playing = true) {
    if (version !== current) audio.src = address((current = version), name);
    switches.forEach((each, at) => (each.ariaPressed = versions[at] === version));
    audio.currentTime = start;
    stopAt = end;
    if (playing) audio.play().catch(() => {});
  }

  function playMark(version, { start, end }) {
    const around = end - start < SHORTEST_HEARD_S ? AROUND_S : 0;
    cue(version, Math.max(0, start - around), Number(end) + around);
  }

  function follow() {
    head.style.left = `${(100 * audio.currentTime) / (seconds || 1)}%`;
    if (audio.currentTime >= stopAt) {
      audio.pause();
      stopAt = Infinity;
    }
    cancelAnimationFrame(timer);
    if (!audio.paused) timer = requestAnimationFrame(follow);
  }

  audio.ontimeupdate = audio.onplay = follow;
  audio.onerror = () => notify(`${name} could not be played.`, { fault: true });
  const marks = [...findings.querySelectorAll(".marks li")];
  for (const mark of marks) {
    const when = mark.querySelector("time").textContent;
    const label = (version) => (versions.length > 1 ? `Play ${VERSIONS[version].toLowerCase()}` : "Play");
    mark.append(...versions.map((each) => button(label(each), () => playMark(each, mark.dataset), `${label(each)}, ${when}`)));
  }
  for (const mark of findings.querySelectorAll(".track span")) mark.onclick = () => playMark(current, mark.dataset);
  wave.onclick = ({ target, clientX }) => {
    const { left, width } = wave.getBoundingClientRect();
    if (target.dataset.start) playMark(current, target.dataset);
    else cue(current, ((clientX - left) / width) * seconds);
  };
  call("waveform", name).then((found) => {
    seconds = found.seconds;
    if (seconds < LOADED_AHEAD_S) audio.preload = "metadata";
    wave.innerHTML = drawn(found.peaks);
    for (const { dataset } of marks) {
      const shade = wave.appendChild(element("span"));
      Object.assign(shade.dataset, dataset);
      shade.style.left = `${(100 * dataset.start) / seconds}%`;
      shade.style.width = `${(100 * (dataset.end - dataset.start)) / seconds}%`;
    }
    wave.append(head);
  });
  cue("received", 0, Infinity, false);
  const choice = versions.length > 1 && element("div", { className: "buttons" }, ...switches);
  return element("div", { className: "player" }, choice, wave, audio);
}
