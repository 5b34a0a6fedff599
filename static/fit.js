// Keeps the offer and its report for as long as the tab lives: through Back, a reload and a change of language.
(() => {
  const report = document.getElementById("fit-report");
  const field = document.getElementById("offer");
  if (!report || !field) return;
  const path = field.form.getAttribute("hx-post");
  const key = `cloneapp:${path.replace(/[^/]+\/fit$/, "fit")}`; // one for every language

  // Storage throws where cookies are blocked. The report then lasts as long as the page.
  function storage(use) {
    try {
      return use(sessionStorage);
    } catch {
      return null;
    }
  }

  function save() {
    const finished = report.querySelector(".report:not(.open):last-of-type");
    storage((kept) => kept.setItem(key, JSON.stringify({ offer: field.value, html: finished?.outerHTML ?? "" })));
  }

  function restore() {
    const saved = storage((kept) => JSON.parse(kept.getItem(key)));
    if (!saved) return;
    field.value = saved.offer;
    report.innerHTML = saved.html;
  }

  // An offer that came with the page, as from the chat, replaces the kept one. A reload must not post it again.
  if (field.defaultValue) history.replaceState(null, "", path);
  else restore();
  field.form.addEventListener("chat:done", save);
  addEventListener("pagehide", save);
  addEventListener("pageshow", (event) => event.persisted && restore());
})();
