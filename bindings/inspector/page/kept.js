// What the page remembers of how it was left, across its own reloads. Each run of the game has its own.

function load() {
  try {
    return JSON.parse(sessionStorage.getItem(location.pathname)) ?? {};
  } catch {
    return {};
  }
}

const all = load();

/** An object to keep plain data in. */
export const kept = (name) => (all[name] ??= {});

addEventListener("pagehide", () => {
  try {
    sessionStorage.setItem(location.pathname, JSON.stringify(all));
  } catch {
    // The browser refuses storage, so a reload starts afresh.
  }
});
