"""Keep a poll from the page just left from blanking the page that followed it.

After ``st.switch_page``, the browser goes on polling the old page's ``run_every`` fragments until
it hears of the switch. Streamlit 1.69 queues such a poll behind the new page. It then announces the
old page again, finds the fragment gone, and draws nothing. No public hook comes early enough.

Where the private names used here have changed, every run goes ahead as Streamlit has it.
"""

from functools import wraps
from typing import Any


def drop() -> None:
    """Skip every run that is only for fragments which are gone."""
    try:
        from streamlit.runtime.scriptrunner import ScriptRunner

        run = ScriptRunner._run_script
    except (ImportError, AttributeError):
        return

    @wraps(run)
    def run_unless_late(*arguments: Any, **named: Any) -> Any:
        return None if _is_late(*arguments) else run(*arguments, **named)

    ScriptRunner._run_script = run_unless_late  # type: ignore[method-assign]


def _is_late(*arguments: Any) -> bool:
    try:
        runner, request = arguments
        fragments = request.fragment_id_queue
        return bool(fragments) and not any(map(runner._fragment_storage.contains, fragments))
    except (AttributeError, TypeError, ValueError):
        return False
