// Folds the offer's box away while there is a report, and keeps both for as long as the tab lives: through Back, a
// reload and a change of language.
(() => {
  const report = document.getElementById("fit-report");
  const field = document.getElementById("offer");
  const box = document.getElementById("fit-form");
  if (!report || !field) return;
  const path = field.form.getAttribute("hx-post");
  const key = `cloneapp:${path.replace(/[^/]+\/fit$/, "fit")}`; // one for every language
  let checked = field.value; // the offer that the report is about

  // Storage throws where cookies are blocked. The report then lasts as long as the page.
  function storage(use) {
    try {
      return use(sessionStorage);
    } catch {
      return null;
    }
  }

  function fold() {
    if (box) box.open = !report.firstElementChild;
  }

  function save() {
    const finished = report.querySelector(".report:not(.open):last-of-type");
    storage((kept) => kept.setItem(key, JSON.stringify({ offer: field.value, html: (field.value === checked && finished?.outerHTML) || "" })));
  }

  function restore() {
    const saved = storage((kept) => JSON.parse(kept.getItem(key)));
    if (!saved) return;
    field.value = checked = saved.offer;
    report.innerHTML = saved.html;
    fold();
  }

  // An offer that came with the page, as from the chat, replaces the kept one. A reload must not post it again.
  if (field.defaultValue) history.replaceState(null, "", path);
  else restore();
  // A report never stands beside another offer than its own, even if the new one is refused.
  field.form.addEventListener("htmx:before:request", () => {
    checked = field.value;
    report.replaceChildren();
  });
  field.form.addEventListener("htmx:sse:after:message", fold);
  field.form.addEventListener("htmx:finally:request", () => setTimeout(fold)); // once a broken report has been removed
  field.form.addEventListener("chat:done", save);
  addEventListener("pagehide", save);
  addEventListener("pageshow", (event) => event.persisted && restore());
})();
