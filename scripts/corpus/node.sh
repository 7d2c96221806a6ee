# shellcheck shell=bash
record node-type-error "Cannot read properties of undefined (reading 'port')" <<'E'
echo '{"name":"web","version":"1.0.0","scripts":{"start":"node server.js"}}' >package.json
echo 'const config = {}; function listen() { return config.http.port } listen()' >server.js
npm start; then_run archive
E

record node-module "Cannot find module 'left-pad'" <<'E'
node -e 'require("left-pad")'
E

record node-heap "JavaScript heap out of memory" <<'E'
node --max-old-space-size=20 -e 'const a = []; for (;;) a.push({ n: a.length })'; then_run serve
E

record node-test "2 !== 3" <<'E'
cat >sum.test.js <<'P'
const test = require("node:test"), assert = require("node:assert");
test("adds", () => assert.strictEqual(1 + 1, 3));
for (let i = 0; i < 50; i++) test(`handles error ${i}`, () => {});
P
node --test
E

record jest-expect 'Expected: "EUR"' <<'E'
echo '{}' >package.json
echo 'test("currency", () => { expect("USD").toBe("EUR") })' >a.test.js
echo 'for (let i = 0; i < 12; i++) test(`logs ${i}`, () => { console.error("Warning: prop is deprecated") })' >b.test.js
jest -i --no-cache a.test.js; status=$?; jest -i --no-cache b.test.js; exit $status
E

record mocha-timeout "Timeout of 50ms exceeded" <<'E'
mkdir test; echo 'describe("queue", () => { it("drains", (done) => {}); it("reports an error", () => {}) })' >test/queue.js
mocha --timeout 50; then_run python_tests
E

record tsc-types "Type 'string' is not assignable to type 'number'" <<'E'
echo 'export const port: number = "80";' >config.ts
tsc --noEmit --listFiles --typeRoots types --target es2022 config.ts
E

record npm-script 'Missing script: "biuld"' <<'E'
echo '{"name":"web","version":"1.0.0","scripts":{"build":"true"}}' >package.json
npm run biuld
E

record npm-postinstall "node-gyp-x: not found" <<'E'
mkdir native; echo '{"name":"native","version":"1.0.0","scripts":{"postinstall":"node-gyp-x rebuild"}}' >native/package.json
echo '{"name":"web","version":"1.0.0","dependencies":{"native":"file:native"}}' >package.json
npm install --offline --no-audit; then_run archive
E

record ok-node-test - <<'E'
echo 'const test = require("node:test"); for (const name of ["TypeError: bad input", "fails fast", "Error"]) test(name, () => {})' >a.test.js
node --test
E

record ok-jest - <<'E'
echo '{}' >package.json
echo 'test("throws an Error", () => { expect(() => { throw new Error("x") }).toThrow() }); test("0 failed", () => {})' >a.test.js
jest --verbose --no-cache
E
