import queue
import threading

import panel as pn

from explorer.app.task import Task


def test_work_that_ends_while_its_tab_is_loading_is_shown_once_it_has_loaded(monkeypatch):
    polls, shown, threads = [], [], queue.Queue()

    def work(_):
        threads.put(threading.current_thread())
        return "done"

    def poll(check, _):
        polls.append(check)
        return pn.io.PeriodicCallback(callback=check)

    monkeypatch.setattr(type(pn.state), "add_periodic_callback", staticmethod(poll))
    monkeypatch.setattr(type(pn.state), "loaded", False)
    Task(lambda: None).start("Working", work, shown.append)
    threads.get().join()
    polls[0]()
    assert shown == []
    monkeypatch.setattr(type(pn.state), "loaded", True)
    polls[0]()
    assert shown == ["done"]
