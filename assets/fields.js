// Two rules for every list and field, which Streamlit's widgets have no option for:
// Escape changes nothing, and what was typed counts without Enter.
(() => {
  if (window.evinamFields) return;
  window.evinamFields = true;

  const LIST = "input[role=combobox]";
  const NUMBER = "input[type=number]";
  const WIDGET = "[data-testid=stElementContainer]";
  const DOWNLOAD = "[data-testid=stDownloadButton] button";
  // A value that is typed over itself starts no run, so the wait for one must end.
  const RUN_STARTS_WITHIN_MS = 2000;

  let typedIn = null; // The field whose text the server has not been sent.
  let arriving = null; // Resolves, to whether that text was valid, once the page shows its effect.

  const on = (type, handle) => window.addEventListener(type, handle, { capture: true });

  // Streamlit empties a list or a number on Escape, so the key must not reach the field.
  function escape(event) {
    const field = event.target;
    if (!field.matches(`${LIST}, ${NUMBER}`) || event.isComposing) return;
    event.stopImmediatePropagation();
    if (field.getAttribute("aria-expanded") === "true") {
      typedIn = null;
      field.blur();
      field.focus();
    } else {
      // A popover around the field should still close.
      field.closest(WIDGET)?.dispatchEvent(new KeyboardEvent("keydown", event));
    }
  }

  // A list drops its text on losing the focus, even where that names an option or a new value.
  function chooseTyped(field) {
    const list = document.getElementById(field.getAttribute("aria-controls"));
    const wanted = [field.value, `Add: ${field.value}`];
    [...(list?.querySelectorAll("[role=option]") ?? [])]
      .find((option) => wanted.includes(option.textContent))
      ?.click();
  }

  function nextRun() {
    const app = document.querySelector("[data-test-script-state]");
    const idle = () => app.dataset.testScriptState === "notRunning";
    return new Promise((resolve) => {
      const endIfIdle = () => {
        if (!idle()) return;
        observer.disconnect();
        resolve();
      };
      const observer = new MutationObserver(endIfIdle);
      observer.observe(app, { attributeFilter: ["data-test-script-state"] });
      setTimeout(endIfIdle, RUN_STARTS_WITHIN_MS);
    });
  }

  function sent(field) {
    if (field !== typedIn) return;
    typedIn = null;
    const run = nextRun().then(() => {
      if (arriving === run) arriving = null;
      return field.getAttribute("aria-invalid") !== "true";
    });
    arriving = run;
  }

  on("input", ({ target }) => {
    if (target.matches(`${LIST}, ${NUMBER}, input[type=text], textarea`)) typedIn = target;
  });

  // A list fakes this event when it highlights an option.
  on("focusout", ({ target, isTrusted }) => isTrusted && sent(target));

  on("keydown", (event) => {
    if (event.key === "Escape") escape(event);
    else if (event.key === "Enter") sent(event.target);
    else if (event.key === "Tab" && event.target === typedIn) chooseTyped(typedIn);
  });

  // A field sends its text when it loses the focus, and a click on a chart does not take that.
  on("pointerdown", ({ target }) => {
    const field = typedIn;
    if (!field || field.closest(WIDGET)?.contains(target)) return;
    if (target.closest("[role=listbox]")) return;
    chooseTyped(field);
    field.blur();
  });

  // A download button makes the file that the last run described, so its click awaits the next.
  on("click", (event) => {
    const button = event.target.closest(DOWNLOAD);
    if (!button || !arriving) return;
    event.stopImmediatePropagation();
    // The run may replace the button, which is then found by its label and place.
    const label = button.textContent;
    const alike = () =>
      [...document.querySelectorAll(DOWNLOAD)].filter((other) => other.textContent === label);
    const place = alike().indexOf(button);
    arriving.then((valid) => valid && alike()[place]?.click());
  });
})();
