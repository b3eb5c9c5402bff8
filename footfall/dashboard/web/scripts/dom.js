// Builds elements. Text only ever goes in as text nodes, so nothing from a log can become markup.

const byId = (id) => document.getElementById(id);

const present = (children) =>
  children.flat(Infinity).filter((child) => child != null && child !== false);

/** `tag` may carry classes, as in "p.note". A function is a listener; null leaves an attribute out. */
function el(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(key, value);
    else if (value != null) element.setAttribute(key, value);
  }
  element.append(...present(children));
  return element;
}

/** Replaces an element's children. The keyboard stays on the control that has the same id. */
function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.id;
  element.replaceChildren(...present(children));
  if (focused) byId(focused)?.focus({ preventScroll: true });
}

const button = (classes, attributes, ...children) =>
  el(`button.${classes}`, { type: "button", ...attributes }, children);

/** Fills a select with [value, text] options. An open one is left as it is. */
function fillSelect(select, options, chosen) {
  const signature = JSON.stringify(options);
  if (select.dataset.options !== signature) {
    select.dataset.options = signature;
    fill(
      select,
      options.map(([value, text]) => el("option", { value }, text)),
    );
  }
  select.value = chosen;
}

/** One button of a set, of which one is chosen. */
function choice(id, text, isChosen, choose, attributes = {}) {
  const all = { id, type: "button", "aria-pressed": isChosen, click: choose, ...attributes };
  return el("button", all, text);
}
