// All that the user chose. It lives in the URL's fragment, so that Back undoes and links share.

const DEFAULTS = Object.freeze({
  view: "",
  metric: "",
  search: "",
  theme: "",
  /** The name of the zone that stands out. */
  zone: "",
  inverted: false,
  byModule: false,
  folded: false,
  upward: false,
  /** @type {number[]} From and until, in ns: what is counted. */
  range: [],
  /** @type {number[]} What the timeline shows. */
  window: [],
  /** @type {number[]} */
  tracks: [],
  focus: /** @type {number} */ (0),
  selected: /** @type {number} */ (0),
  /** @type {number[]} */
  hidden: [],
  /** @type {number[]} */
  dropped: [],
  /** @type {number[]} The labels that lead to the flame graph's widest box. */
  zoom: [],
});

/**
 * @typedef {{[Key in keyof typeof DEFAULTS]: typeof DEFAULTS[Key] extends string ? string :
 *   typeof DEFAULTS[Key] extends boolean ? boolean : typeof DEFAULTS[Key]}} State
 */

/** These mean nothing in another recording, such as the next one saved under the same name. */
const PARTICULAR = ["range", "window", "tracks", "focus", "selected", "hidden", "dropped", "zoom"];
/** Changing only these is not worth a step in the browser's history. */
const PASSING = ["search", "selected", "theme", "window", "zone"];
/** Browsers ignore a page that rewrites its URL at every frame of a drag. */
const URL_DELAY_MS = 150;

/**
 * @param {string} text
 * @param {unknown} like
 */
function parseValue(text, like) {
  const numbers = text.split("_").map(Number).filter(Number.isSafeInteger);
  if (Array.isArray(like)) return numbers;
  if (typeof like === "number") return numbers[0] ?? 0;
  return typeof like === "boolean" ? text === "1" : text;
}

/** @param {unknown} value */
function spell(value) {
  if (Array.isArray(value)) return value.join("_");
  return String(typeof value === "boolean" ? Number(value) : value);
}

export class Store {
  /** @type {State} */
  state = DEFAULTS;
  /** @type {(() => void)[]} */
  #listeners = [];
  #timer = 0;
  #isNewStep = false;
  /** @type {(state: State) => State} Corrects what a mistyped URL says. */
  #check = (state) => state;

  /** @param {string} fingerprint */
  constructor(fingerprint) {
    this.fingerprint = fingerprint;
  }

  /** @param {(state: State) => State} check */
  followUrl(check) {
    this.#check = check;
    addEventListener("popstate", () => this.#readUrl());
    this.#readUrl();
  }

  /** @param {() => void} listener */
  listen(listener) {
    this.#listeners.push(listener);
  }

  notify() {
    for (const listener of this.#listeners) listener();
  }

  /** @param {Partial<State>} changes */
  set(changes) {
    this.state = { ...this.state, ...changes };
    this.#isNewStep ||= Object.keys(changes).some((key) => !PASSING.includes(key));
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#writeUrl(), URL_DELAY_MS);
    this.notify();
  }

  #readUrl() {
    clearTimeout(this.#timer);
    const fields = new URLSearchParams(location.hash.slice(1));
    const isForeign = (fields.get("of") ?? this.fingerprint) !== this.fingerprint;
    const entries = Object.entries(DEFAULTS).map(([key, usual]) => {
      const text = isForeign && PARTICULAR.includes(key) ? null : fields.get(key);
      return [key, text ? parseValue(text, usual) : usual];
    });
    this.state = this.#check(Object.fromEntries(entries));
    this.notify();
  }

  /** The state as a URL holds it, for this recording or for a later state of it. */
  fragment() {
    const fields = new URLSearchParams();
    for (const [key, usual] of Object.entries(DEFAULTS)) {
      const text = spell(this.state[/** @type {keyof State} */ (key)]);
      if (text !== spell(usual)) fields.set(key, text);
    }
    return fields;
  }

  #writeUrl() {
    const fields = this.fragment();
    if (PARTICULAR.some((key) => fields.has(key))) fields.set("of", this.fingerprint);
    if (this.#isNewStep) history.pushState(null, "", `#${fields}`);
    else history.replaceState(null, "", `#${fields}`);
    this.#isNewStep = false;
  }
}
