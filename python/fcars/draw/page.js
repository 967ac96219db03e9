"use strict";

const NAMES_AT_A_TIME = 1000;
const ZOOM_STEP = 1.3;
const DRAG_PIXELS = 4;
const LEAST_DROP = 12;
const MARGIN = 12;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const view = byId("view");
const svg = view.querySelector("svg");
const lines = svg.querySelectorAll("line");

// Every concept comes after all that are above it.
const concepts = [...svg.querySelectorAll(".concept")].map((element, index) => ({
  element,
  x: element.querySelector("circle").cx.baseVal.value,
  y: element.querySelector("circle").cy.baseVal.value,
  extent: atob(data.extents[index]),
  intent: atob(data.intents[index]),
  uppers: [],
  lowers: [],
}));
const edges = data.edges.map((ends) => ends.map((index) => concepts[index]));
for (const [upper, lower] of edges) {
  upper.lowers.push(lower);
  lower.uppers.push(upper);
}

const holds = (bits, member) => (bits.charCodeAt(member >> 3) >> (member & 7)) & 1;
const count = (n, noun, plural = `${noun}s`) => `${n.toLocaleString("en")} ${n === 1 ? noun : plural}`;

// Panning and zooming

const box = svg.viewBox.baseVal;
const whole = { x: box.x, y: box.y, width: box.width, height: box.height };

const fit = () => Object.assign(box, whole);
const centre = () => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });
const pointAt = (event) =>
  new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());

function pan(right, down) {
  box.x += right;
  box.y += down;
}

function zoom(factor, { x, y } = centre()) {
  const width = box.width / factor;
  if (Math.max(width, box.height / factor) < 40 || width > 10 * whole.width) return;
  pan((x - box.x) * (1 - 1 / factor), (y - box.y) * (1 - 1 / factor));
  Object.assign(box, { width, height: box.height / factor });
}

function bringIntoView(concept) {
  const frame = view.getBoundingClientRect();
  const { left, right, top, bottom } = concept.element.getBoundingClientRect();
  if (left < frame.left || right > frame.right || top < frame.top || bottom > frame.bottom) {
    pan(concept.x - centre().x, concept.y - centre().y);
  }
}

// Selecting

let selected;

function reachable(start, side) {
  const found = new Set(start ? [start] : []);
  for (const concept of found) concept[side].forEach((next) => found.add(next));
  return found;
}

function listNames(list, names, first = 0) {
  for (const name of names.slice(first, first + NAMES_AT_A_TIME)) {
    list.appendChild(document.createElement("li")).textContent = name;
  }
  const next = first + NAMES_AT_A_TIME;
  if (next < names.length) {
    const more = list.appendChild(document.createElement("button"));
    more.textContent = `${(names.length - next).toLocaleString("en")} more`;
    more.onclick = () => {
      more.remove();
      listNames(list, names, next);
    };
  }
}

function select(concept) {
  selected = concept;
  view.classList.toggle("has-selection", Boolean(concept));
  for (const [mark, side] of [["above", "uppers"], ["below", "lowers"]]) {
    const marked = reachable(concept, side);
    concepts.forEach((c) => c.element.classList.toggle(mark, c !== concept && marked.has(c)));
    edges.forEach((ends, i) => lines[i].classList.toggle(mark, ends.every((c) => marked.has(c))));
  }
  concepts.forEach((c) => c.element.classList.toggle("selected", c === concept));

  byId("details").hidden = !concept;
  if (!concept) {
    byId("summary").textContent = "Click a concept, or press an arrow key.";
    return;
  }
  const intent = data.attributes.filter((_, i) => holds(concept.intent, i));
  const extent = data.objects.filter((_, i) => holds(concept.extent, i));
  const [nAttributes, nObjects] = data.sizes[concepts.indexOf(concept)];
  const sizes = `${count(nAttributes, "attribute")}, ${count(nObjects, "object")}`;
  byId("summary").textContent = `Concept ${concepts.indexOf(concept)}: ${sizes}`;
  for (const [id, names, size] of [["intent", intent, nAttributes], ["extent", extent, nObjects]]) {
    if (names.length < size) names.push(`… ${(size - names.length).toLocaleString("en")} not named in this page`);
    byId(id).replaceChildren();
    listNames(byId(id), names);
  }
}

function goTo(concept) {
  if (!concept) return;
  select(concept);
  bringIntoView(concept);
}

/** Moves to the nearest of the concepts that `choices` gives for the selected one. */
function step(choices) {
  if (!selected) return goTo(concepts[0]);
  const distance = (concept) => Math.abs(concept.x - selected.x);
  goTo([...choices(selected)].sort((a, b) => distance(a) - distance(b))[0]);
}

/** The concepts to one side that are nearest in height and neither above nor below in the order. */
const beside = (sign) => (from) => {
  const ordered = new Set([...reachable(from, "uppers"), ...reachable(from, "lowers")]);
  const others = concepts.filter((c) => !ordered.has(c) && (c.x - from.x) * sign > 0);
  const least = Math.min(...others.map((c) => Math.abs(c.y - from.y)));
  return others.filter((c) => Math.abs(c.y - from.y) === least);
};

// Moving and saving

/** A concept stays below its upper neighbours and above its lower ones, or the diagram would lie. */
function move(concept, x, y) {
  const highest = Math.max(...concept.uppers.map((c) => c.y + LEAST_DROP));
  const lowest = Math.min(...concept.lowers.map((c) => c.y - LEAST_DROP));
  concept.x = x;
  if (highest <= lowest) concept.y = Math.min(Math.max(y, highest), lowest);
  const { cx, cy } = concept.element.querySelector("circle");
  const shift = `${concept.x - cx.baseVal.value} ${concept.y - cy.baseVal.value}`;
  concept.element.setAttribute("transform", `translate(${shift})`);
  edges.forEach((ends, i) => {
    const end = ends.indexOf(concept) + 1;
    if (!end) return;
    lines[i].setAttribute(`x${end}`, concept.x);
    lines[i].setAttribute(`y${end}`, concept.y);
  });
}

/** Makes the picture's frame hold all that was moved. */
function reframe() {
  const { x, y, width, height } = svg.lastElementChild.getBBox();
  Object.assign(whole, { x: x - MARGIN, y: y - MARGIN, width: width + 2 * MARGIN, height: height + 2 * MARGIN });
  for (const [name, value] of Object.entries(whole)) svg.querySelector("rect").setAttribute(name, value);
}

function download(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

/** As `Lattice.layout` gives them: from the top, with y growing upwards. */
function savePositions() {
  const tenths = (length) => Math.round(10 * length) / 10;
  const positions = concepts.map((c) => [c.x - concepts[0].x, concepts[0].y - c.y].map(tenths));
  download("positions.json", "application/json", JSON.stringify(positions));
}

function saveSvg() {
  const copy = svg.cloneNode(true);
  copy.setAttribute("viewBox", Object.values(whole).join(" "));
  copy.setAttribute("width", whole.width);
  copy.setAttribute("height", whole.height);
  download("lattice.svg", "image/svg+xml", new XMLSerializer().serializeToString(copy));
}

// Searching

let matches = [];

/** The highest concept with each matching attribute, and the lowest with each matching object. */
function search(query) {
  const found = new Set();
  const collect = (names, side, neighbours) => {
    const hits = [...names.keys()].filter((i) => names[i].toLowerCase().includes(query));
    for (const concept of concepts) {
      const isOwn = (i) => holds(concept[side], i) && !concept[neighbours].some((c) => holds(c[side], i));
      if (hits.some(isOwn)) found.add(concept);
    }
  };
  collect(data.attributes, "intent", "uppers");
  collect(data.objects, "extent", "lowers");
  return [...found];
}

function showMatches() {
  const query = byId("search").value.toLowerCase();
  matches = query ? search(query) : [];
  concepts.forEach((c) => c.element.classList.toggle("match", matches.includes(c)));
  byId("found").value = query ? count(matches.length, "match", "matches") : "";
}

function clear() {
  byId("search").value = "";
  showMatches();
  select();
  view.focus();
}

// Input

let press;
view.onpointerdown = (event) => {
  if (event.button !== 0) return;
  const concept = concepts.find((c) => c.element.contains(event.target));
  press = { event, concept, from: { ...concept }, point: pointAt(event), hasMoved: false };
  view.setPointerCapture(event.pointerId);
};
view.onpointermove = (event) => {
  if (!press) return;
  press.hasMoved ||= Math.hypot(event.x - press.event.x, event.y - press.event.y) > DRAG_PIXELS;
  const { x, y } = pointAt(event);
  if (!press.hasMoved) return;
  const [right, down] = [x - press.point.x, y - press.point.y];
  if (press.concept) move(press.concept, press.from.x + right, press.from.y + down);
  else pan(-right, -down);
};
view.onpointerup = () => {
  if (press && !press.hasMoved) select(press.concept);
  else if (press?.concept) reframe();
  press = undefined;
};
view.onpointercancel = () => (press = undefined);
view.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    zoom(ZOOM_STEP ** Math.max(-1, Math.min(1, -event.deltaY / 100)), pointAt(event));
  },
  { passive: false },
);

const ARROWS = {
  ArrowUp: [0, -1, (from) => from.uppers],
  ArrowDown: [0, 1, (from) => from.lowers],
  ArrowLeft: [-1, 0, beside(-1)],
  ArrowRight: [1, 0, beside(1)],
};
const KEYS = {
  "+": () => zoom(ZOOM_STEP),
  "=": () => zoom(ZOOM_STEP),
  "-": () => zoom(1 / ZOOM_STEP),
  0: fit,
  "/": () => byId("search").focus(),
  Escape: clear,
};

function actionFor({ key, shiftKey, altKey, target }) {
  if (altKey) {
    if (!selected || !ARROWS[key]) return undefined;
    const [right, down] = ARROWS[key];
    return () => {
      move(selected, selected.x + 5 * right, selected.y + 5 * down);
      reframe();
    };
  }
  if (target === byId("search")) {
    const next = () => goTo(matches[(matches.indexOf(selected) + 1) % matches.length]);
    return { Enter: next, Escape: clear }[key];
  }
  // In the side panel the arrows scroll.
  if (!ARROWS[key] || target.closest("aside")) return KEYS[key];
  const [right, down, choices] = ARROWS[key];
  return shiftKey ? () => pan((right * box.width) / 10, (down * box.height) / 10) : () => step(choices);
}

document.onkeydown = (event) => {
  const action = !(event.ctrlKey || event.metaKey) && actionFor(event);
  if (action) {
    event.preventDefault();
    action();
  }
};
byId("search").oninput = showMatches;
byId("zoom-in").onclick = KEYS["+"];
byId("zoom-out").onclick = KEYS["-"];
byId("fit").onclick = fit;
byId("save-positions").onclick = savePositions;
byId("save-svg").onclick = saveSvg;

select();
