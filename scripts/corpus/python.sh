# shellcheck shell=bash
record python-chained "KeyError: 'batch_size'" <<'E'
cat >train.py <<'P'
def load(config):
    try:
        return config["batch_size"]
    except KeyError as e:
        raise RuntimeError("bad configuration") from e
load({})
P
python3 train.py; then_run archive
E

record python-ranks "ValueError: shapes (8, 64) and (32, 10) not aligned" <<'E'
cat >rank.py <<'P'
def forward(): raise ValueError("shapes (8, 64) and (32, 10) not aligned")
def step(): forward()
for i in range(5): print(f"step {i} loss {2.5 - i / 10:.3f}")
step()
P
cat >launch.py <<'P'
import subprocess
for rank in range(8):
    subprocess.run(["bash", "-o", "pipefail", "-c", f"python3 rank.py 2>&1 | sed 's/^/[rank{rank}]: /'"], check=rank == 7)
P
python3 launch.py; then_run serve
E

record python-recovered-then-fatal "PermissionError: checkpoint folder is read-only" <<'E'
cat >job.py <<'P'
import logging
logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
for epoch in range(400):
    if epoch % 90 == 3:
        try: raise ConnectionError(f"metrics server dropped request {epoch}")
        except ConnectionError: logging.exception("could not upload metrics")
    logging.info("epoch %d done", epoch)
raise PermissionError("checkpoint folder is read-only")
P
python3 job.py; then_run python_tests
E

record python-recursion "RecursionError: maximum recursion depth" <<'E'
printf 'def a(n): return b(n)\ndef b(n): return a(n + 1)\na(0)\n' >walk.py
python3 walk.py
E

record python-syntax "SyntaxError: '(' was never closed" <<'E'
printf 'print("a"\nx = 1\n' >broken.py
python3 broken.py; then_run go_tests
E

record python-group "OSError: shard 2 is missing" <<'E'
cat >fetch.py <<'P'
import asyncio
async def fetch(): raise OSError("shard 2 is missing")
async def main():
    async with asyncio.TaskGroup() as group: group.create_task(fetch())
asyncio.run(main())
P
python3 fetch.py; then_run serve
E

record python-memory "MemoryError" <<'E'
(ulimit -v 500000; python3 -c 'rows = bytearray(2_000_000_000)'); then_run archive
E

record python-segfault "Segmentation fault" <<'E'
python3 -X faulthandler -c 'import ctypes; ctypes.string_at(0)'; then_run python_tests
E

record pytest-assert "assert (3 + 4) == 8" <<'E'
cat >test_cart.py <<'P'
import logging, pytest
def test_total():
    for i in range(90): logging.warning("price of item %d is not cached", i)
    assert 3 + 4 == 8
@pytest.mark.parametrize("n", range(30))
def test_error_handling(n): pass
P
pytest-3 -v -p no:cacheprovider -rN
E

record pytest-collection "No module named 'left_pad'" <<'E'
echo 'import left_pad' >test_pad.py
{ pytest-3 -p no:cacheprovider; then_run archive; } 2>&1 | stamp
E

record unittest-fail "AssertionError: 'colour' != 'color'" <<'E'
cat >test_words.py <<'P'
import unittest
class Words(unittest.TestCase):
    def test_spelling(self): self.assertEqual("colour", "color")
    def test_failure_is_reported(self): pass
P
python3 -m unittest -v; then_run go_tests
E

record pip-missing "No matching distribution found for left-pad" <<'E'
python3 -m pip install --isolated --no-index --disable-pip-version-check left-pad
E

record pip-build "RuntimeError: libfoo headers not found" <<'E'
mkdir pkg; echo 'raise RuntimeError("libfoo headers not found")' >pkg/setup.py
python3 -m pip install --isolated --no-index --disable-pip-version-check --no-build-isolation ./pkg; then_run archive
E

record ok-pytest - <<'E'
cat >test_errors.py <<'P'
import pytest
@pytest.mark.parametrize("kind", [ValueError, KeyError, OSError])
def test_error(kind):
    with pytest.raises(kind): raise kind("failed")
@pytest.mark.xfail(reason="known failure")
def test_panic(): assert False
P
pytest-3 -v -p no:cacheprovider
E
record ok-unittest - <<<'python_tests'
record ok-http-server - <<<'serve'
