// Building elements. Strings only ever become text nodes, so no name can become markup.

/** @typedef {Node | string | false | 0 | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties A string is the class.
 * @param {Child[]} children
 */
export function el(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} text
 * @param {string} title
 * @param {(event: MouseEvent) => void} onclick
 */
export function button(text, title, onclick) {
  return el("button", { title, onclick }, text);
}

/**
 * Shows a share as a bar behind the element's text.
 * @param {HTMLElement} element
 * @param {number} share
 */
export function withBar(element, share) {
  element.classList.add("bar");
  element.style.setProperty("--share", `${100 * Math.min(Math.abs(share) || 0, 1)}%`);
  return element;
}

/** @param {string} colour */
export function swatch(colour) {
  const element = el("i", "swatch");
  element.style.background = colour;
  return element;
}

/** @param {([string, Child] | false | "" | 0 | undefined)[]} pairs */
export function definitions(pairs) {
  const rows = pairs.flatMap((pair) =>
    pair ? [el("dt", {}, pair[0]), el("dd", {}, pair[1])] : [],
  );
  return el("dl", {}, ...rows);
}

/**
 * @param {MouseEvent} event
 * @param {Child[]} content
 */
export function showTooltip(event, ...content) {
  const tooltip = byId("tooltip");
  fill(tooltip, ...content);
  tooltip.hidden = false;
  const { offsetWidth, offsetHeight } = tooltip;
  const fitsBelow = event.clientY + offsetHeight + 24 < innerHeight;
  const x = Math.min(event.clientX + 14, innerWidth - offsetWidth - 8);
  const y = fitsBelow ? event.clientY + 18 : event.clientY - offsetHeight - 10;
  tooltip.style.translate = `${Math.max(x, 0)}px ${Math.max(y, 0)}px`;
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}
