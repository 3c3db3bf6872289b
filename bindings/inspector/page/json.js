// JSON that loses nothing of the world's values. JSON.parse would round a 64-bit integer, turn 1.0 into 1 and reorder
// a map's integer keys, so below a key named "value" numbers stay as their text and objects become Maps.

class Digits {
  constructor(text) {
    this.text = text;
  }

  toString() {
    return this.text;
  }
}

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]]|[^\s{}[\]:,"]+/g;

/** `text` comes from the server, so it is well formed. */
export function parse(text) {
  const tokens = text.match(TOKEN);
  let at = 0;

  function until(bracket, readOne) {
    const items = [];
    while (tokens[at] !== bracket) items.push(readOne());
    at++;
    return items;
  }

  function read(exact) {
    const token = tokens[at++];
    if (token === "[") return until("]", () => read(exact));
    if (token !== "{") return exact && /^[-\d]/.test(token) ? new Digits(token) : JSON.parse(token);
    const entries = until("}", () => {
      const key = JSON.parse(tokens[at++]);
      return [key, read(exact || key === "value")];
    });
    return exact ? new Map(entries) : Object.fromEntries(entries);
  }

  return read(false);
}

export function stringify(value) {
  if (value instanceof Digits) return value.text;
  if (Array.isArray(value)) return `[${value.map(stringify).join(", ")}]`;
  if (!(value instanceof Map)) return JSON.stringify(value);
  return `{${[...value].map(([key, item]) => `${JSON.stringify(key)}: ${stringify(item)}`).join(", ")}}`;
}

/** A number as people type it (" +.5") as JSON. Other text becomes a string, for the server to accept or explain. */
export function numberJson(typed) {
  const text = typed.trim();
  const parts = /^(?:\+|(-))?(?=\.?\d)0*(\d*)(?:\.(\d*))?(e[-+]?\d+)?$/i.exec(text);
  if (!parts) return JSON.stringify(text);
  const [, sign = "", whole, fraction, exponent = ""] = parts;
  return `${sign}${whole || "0"}${fraction ? `.${fraction}` : ""}${exponent}`;
}
