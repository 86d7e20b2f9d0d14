"""Driving the live page's session as its script does, but with no browser."""

import html
import re
import time
from pathlib import Path

from sim.base.workers import Workers
from sim.commands.explore.form.controls import Shown, controls_in
from sim.commands.explore.session import Session
from sim.commands.explore.subject import Subject
from sim.logs.billing.options import LogOptions


def subject_of(source, changes=None, **options):
    return Subject(source, changes or {}, LogOptions(**options), Workers(), None)


def folds_in(items):
    for item in items:
        if isinstance(item, Shown):
            yield item.group.id
            yield from folds_in(item.items)


def open_every_fold(state):
    while closed := {*folds_in(state.sidebar() + state.tab_form())} - state.opened:
        state.opened |= closed
    return list(controls_in(state.sidebar() + state.tab_form()))


class Tab:
    def __init__(self, subject, out=Path("results"), first=None):
        self.messages, self.parts = [], {}
        self.session = Session(subject, out, self._receive)
        self.state = self.session.state
        self.state.tab = first or self.state.tab
        self.send("page/hello")

    @property
    def result(self):
        return self.session.results.finished(self.state.tab)

    def _receive(self, message):
        self.messages.append(message)
        self.parts |= message["parts"]

    def send(self, id, text="", wait=True):
        self.session.handle({"id": id, "text": text, "serial": len(self.messages)})
        return self.wait() if wait else self

    def wait(self):
        while not self.session.is_idle:
            time.sleep(0.002)
        return self

    def enter(self, id, text=""):
        """Change a control, wherever it is folded away."""
        assert id in [control.id for control in open_every_fold(self.state)]
        return self.send(id, text)

    def text(self, part):
        words = re.sub(r"<style>.*?</style>|</?span[^>]*>", "", self.parts[part], flags=re.DOTALL)
        return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", words)).split())
