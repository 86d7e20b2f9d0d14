// Sends the user's changes to the session, and shows the HTML that comes back.

const TYPING_MS = 600;
const SKELETON = `
  <header data-part="title"></header>
  <aside data-part="controls" aria-label="Inputs"></aside>
  <main>
    <div class="top">
      <div data-part="notice" role="status"></div>
      <div data-part="headline" data-slot="answer" role="status"></div>
      <div data-part="progress"></div>
    </div>
    <div data-part="answer" data-slot="answer"></div>
    <div data-part="change" data-slot="change"></div>
    <div data-part="tabs"></div>
    <div data-part="actions" class="actions"></div>
    <div data-part="tab" data-slot="tab"></div>
  </main>`;

// Makes `old` look like `next`. Replacing it instead would lose the focus, and stop a drag.
function patch(old, next) {
  if (old.nodeName !== next.nodeName) return old.replaceWith(next);
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== next.nodeValue) old.nodeValue = next.nodeValue;
    return;
  }
  if (old.matches("input[type=text]:focus, input[type=range]:focus") && old.id === next.id) {
    old.ariaInvalid = next.ariaInvalid;
    return;
  }
  const {value, checked} = next;
  for (const name of old.getAttributeNames()) {
    if (!next.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const each of next.attributes) {
    if (old.getAttribute(each.name) !== each.value) old.setAttribute(each.name, each.value);
  }
  patchChildren(old, next);
  if (old.matches("input, select")) Object.assign(old, {value, checked});
}

function patchChildren(old, next) {
  const [before, after] = [[...old.childNodes], [...next.childNodes]];
  after.forEach((node, place) => (before[place] ? patch(before[place], node) : old.append(node)));
  before.slice(after.length).forEach((node) => node.remove());
}

export function render({model}) {
  const page = document.createElement("div");
  page.className = "explore";
  page.innerHTML = SKELETON;
  const waiting = [];  // events not yet sent; only one is on its way at a time
  const received = {};  // parts not yet shown
  let onItsWay = null;
  let typing;

  function sendNext() {
    if (onItsWay || !waiting.length) return;
    onItsWay = String(Math.random());
    model.send_msg({...waiting.shift(), serial: onItsWay});
  }

  function send(id, text, replaces = false) {
    if (replaces && waiting.at(-1)?.id === id) waiting.pop();
    waiting.push({id, text});
    page.ariaBusy = "true";
    sendNext();
  }

  model.on("msg:custom", ({seen, outdated, last_good, parts}) => {
    Object.assign(received, parts);
    if (seen === onItsWay) onItsWay = null;
    sendNext();
    if (onItsWay) return;  // all that has come is for older inputs
    for (const part of page.querySelectorAll("[data-part]")) {
      const {part: name, slot} = part.dataset;
      part.ariaBusy = String(outdated.includes(slot));
      if (name in received && !outdated.includes(slot)) {
        const template = Object.assign(document.createElement("template"), {innerHTML: received[name]});
        patchChildren(part, template.content);
        delete received[name];
      }
    }
    page.classList.toggle("last-good", last_good);
    page.ariaBusy = "false";
  });

  page.addEventListener("input", ({target}) => {
    const {id, stops} = target.dataset;
    clearTimeout(typing);
    if (target.type === "text") {
      typing = setTimeout(() => send(id, target.value, true), TYPING_MS);
    } else if (stops) {
      const text = stops.split(" ")[target.value];
      target.ariaValueText = target.previousElementSibling.value = text;
      send(id, text, true);
    } else {
      send(id, target.type === "checkbox" ? String(target.checked) : target.value, true);
    }
  });

  page.addEventListener("change", ({target}) => {
    if (target.type !== "text") return;
    clearTimeout(typing);
    send(target.dataset.id, target.value, true);
  });

  page.addEventListener("click", ({target}) => {
    const button = target.closest("button[data-id]");
    if (button) send(button.dataset.id, button.dataset.text);
  });

  // In a notebook, these keys would otherwise run or delete the cell.
  page.addEventListener("keydown", (event) => event.stopPropagation());

  model.on("after_render", () => send("page/hello", ""));
  return page;
}
