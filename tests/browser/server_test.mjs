// What the server refuses, and that no client can hold up a frame. Every request goes to the test's own host.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";
import test from "node:test";
import { startHost } from "./host.mjs";

const LIMIT = 256 * 1024;

async function openSocket(t, host, text) {
  const socket = connect(new URL(host.url).port, "127.0.0.1").on("error", () => {});
  t.after(() => socket.destroy());
  await once(socket, "connect");
  socket.write(text);
  return socket;
}

function head(host, method, route, more = "") {
  const url = new URL(route, host.url);
  return `${method} ${url.pathname}${url.search} HTTP/1.1\r\nHost: ${url.host}\r\n${more}\r\n`;
}

test("the URL is on loopback, with a new token each time", async (t) => {
  const urls = [(await startHost(t, "kinds.lua")).url, (await startHost(t, "kinds.lua")).url];
  for (const url of urls) assert.match(url, /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);
  assert.notEqual(new URL(urls[0]).pathname, new URL(urls[1]).pathname);
});

test("a missing or wrong token is refused, for the page too", async (t) => {
  const host = await startHost(t, "kinds.lua");
  const token = new URL(host.url).pathname.slice(1, -1);
  const wrong = token.slice(0, -1) + (token.endsWith("0") ? "1" : "0");
  for (const prefix of ["/", `/${wrong}/`, `/${token.slice(1)}/`, `/${token}0/`]) {
    for (const [method, route] of [
      ["GET", ""],
      ["GET", "main.js"],
      ["GET", "api/status"],
      ["POST", "api/entities"],
    ]) {
      const { status, json, text } = await host.send(method, prefix + route);
      assert.equal(status, 403);
      assert.match(json.error, /token/);
      assert.ok(!text.includes(token));
    }
  }
  assert.equal(await host.read("world:count()"), "4");
  assert.match((await host.send("GET", `/${token}`)).json.error, /add a '\/'/);
});

test("a foreign Host or Origin is refused, even with the token", async (t) => {
  const host = await startHost(t, "kinds.lua");
  const { port, origin } = new URL(host.url);
  const spawn = async (headers) => (await host.send("POST", "api/entities", { headers })).status;
  for (const Host of [`game.invalid:${port}`, `localhost.invalid:${port}`, "127.0.0.1", `127.0.0.1:${port}0`]) {
    assert.equal(await spawn({ Host }), 403, Host);
  }
  for (const Origin of [
    "http://game.invalid",
    "null",
    `${origin}0`,
    `${origin}.invalid`,
    `https://127.0.0.1:${port}`,
  ]) {
    assert.equal(await spawn({ Origin }), 403, Origin);
  }
  assert.equal(await host.read("world:count()"), "4");
  assert.equal(await spawn({ Origin: origin }), 200);
  assert.equal(await spawn({ Host: `localhost:${port}`, Origin: `http://localhost:${port}` }), 200);
});

test("an oversized request is refused", async (t) => {
  const host = await startHost(t, "kinds.lua");
  const route = `api/entities/${await host.read("hero")}/components/Kinds?path=/text`;
  const textOf = (bytes) => JSON.stringify("x".repeat(bytes - 2));
  assert.equal((await host.send("PATCH", route, { body: textOf(LIMIT) })).status, 200);

  const announced = await openSocket(t, host, head(host, "PATCH", route, `Content-Length: ${LIMIT + 1}\r\n`));
  assert.match(String(await once(announced, "data")), /^HTTP\/1.1 413/);
  const headers = { "Transfer-Encoding": "chunked" };
  assert.equal((await host.send("PATCH", route, { body: textOf(LIMIT + 1), headers })).status, 413);
  const longHead = await openSocket(t, host, head(host, "GET", "api/status", `X: ${"x".repeat(32 * 1024)}`));
  await new Promise((resolve) => longHead.resume().on("close", resolve));
  assert.equal((await host.send("GET", `api/entities?${"with=Frozen&".repeat(41)}`)).status, 400);
  assert.equal(await host.read("#kinds.text"), String(LIMIT - 2));
});

test("the page is served under a policy that allows nothing from outside", async (t) => {
  const host = await startHost(t, "kinds.lua");
  const { status, headers } = await host.send("GET", "");
  assert.equal(status, 200);
  assert.match(headers["content-security-policy"], /^default-src 'self';/);
  assert.equal(headers["access-control-allow-origin"], undefined);
  assert.equal((await host.send("GET", "missing.js")).status, 404);
  assert.equal((await host.send("POST", "")).status, 405);
});

test("stalled clients hold up neither frames nor other clients", async (t) => {
  const host = await startHost(t, "kinds.lua");
  await host.run("kinds.text = ('x'):rep(16000)");
  const read = head(host, "GET", `api/entities/${await host.read("hero")}`);
  await openSocket(t, host, "");
  await openSocket(t, host, read.slice(0, 20));
  await openSocket(t, host, `${head(host, "POST", "api/entities", "Content-Length: 10\r\n")}12`);
  (await openSocket(t, host, read.repeat(1000))).pause(); // asks for more than the sockets can hold, and reads none
  await host.waitFrames(300);
  assert.equal((await host.api("GET", "status")).entities, 4);
});
