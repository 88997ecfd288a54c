"""Keep a poll from the page just left from blanking the page that followed it.

After ``st.switch_page``, the browser goes on polling the old page's ``run_every`` fragments until
it hears of the switch. Streamlit 1.69 queues such a poll behind the new page. It then announces the
old page again, finds the fragment gone, and draws nothing. No public hook comes early enough.
"""

from streamlit.runtime.scriptrunner import RerunData, ScriptRunner


def drop() -> None:
    """Skip every run that is only for fragments which are gone."""
    run = ScriptRunner._run_script

    def run_unless_late(self: ScriptRunner, rerun_data: RerunData) -> None:
        fragments = rerun_data.fragment_id_queue
        if not fragments or any(map(self._fragment_storage.contains, fragments)):
            run(self, rerun_data)

    ScriptRunner._run_script = run_unless_late  # type: ignore[method-assign]
