import subprocess
import sys
import time

from cloneapp.background import FLOWING_ANSWERS
from tests.support import ask

PRELUDE = """
from gevent import monkey
monkey.patch_all()
import gevent
from cloneapp.background import FLOWING_ANSWERS, STARTING_ANSWERS

def take_turn(queue, name):
    queue.wait_for_turn()
    print(name)
"""


def printed_under_gevent(script):
    ended = subprocess.run([sys.executable, "-c", PRELUDE + script], capture_output=True, text=True, timeout=60)
    return ended.stdout.split(), ended.stderr


def test_other_work_goes_first_then_starts_then_flowing_answers():
    script = """
STARTING_ANSWERS._patience_seconds = FLOWING_ANSWERS._patience_seconds = 30
gevent.joinall([
    gevent.spawn(take_turn, FLOWING_ANSWERS, "flowing"),
    gevent.spawn(take_turn, STARTING_ANSWERS, "first"),
    gevent.spawn(take_turn, STARTING_ANSWERS, "second"),
    gevent.spawn_later(0, print, "page"),
])
"""
    assert printed_under_gevent(script) == (["page", "first", "second", "flowing"], "")


def test_a_worker_that_is_never_idle_still_answers():
    script = """
import socket
from gevent.socket import wait_write
ours, _ = socket.socketpair()
answer = gevent.spawn(take_turn, FLOWING_ANSWERS, "flowing")
while not answer.dead:
    wait_write(ours.fileno())
"""
    assert printed_under_gevent(script) == (["flowing"], "")


def test_an_answer_whose_turns_come_late_catches_up_at_each(site, claude, make_clone, monkeypatch):
    turns = []

    def wait_for_turn():
        turns.append("late")
        time.sleep(0.05)

    monkeypatch.setattr(FLOWING_ANSWERS, "wait_for_turn", wait_for_turn)
    claude.says("I picked Kafka [1].", *[" Yes."] * 200, pause=0.005)
    assert ask(make_clone(), "Kafka?").text.count("Yes.") == 200
    assert len(turns) < 100  # not a turn for each delta
