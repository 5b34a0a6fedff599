// The bot check: solves one ALTCHA challenge a visit, and sends the pass that it earns with each request.
(() => {
  const { check, widget: widgetUrl, worker, waiting } = document.currentScript.dataset;
  const form = document.querySelector("form[data-streams]");
  const key = `cloneapp:${check}`;
  const PATIENCE_MS = 15000;
  let pass, earning;
  try {
    pass = sessionStorage.getItem(key);
  } catch {
    // With no storage, a pass lasts as long as the page.
  }

  async function earnPass() {
    await import(widgetUrl);
    $altcha.algorithms.set("PBKDF2/SHA-256", () => new Worker(worker));
    const widget = document.createElement("altcha-widget");
    widget.setAttribute("challenge", check);
    widget.hidden = true;
    await new Promise((loaded) => {
      widget.addEventListener("load", loaded);
      document.body.append(widget);
    });
    const solved = await widget.verify().finally(() => widget.remove());
    const response = await fetch(check, { method: "POST", body: new URLSearchParams({ altcha: solved.payload }) });
    pass = (await response.json()).pass;
    sessionStorage.setItem(key, pass);
  }

  // When the check fails or hangs, the visitor gets quotes, and the next question tries again.
  function startCheck() {
    if (pass || earning) return;
    const patience = new Promise((over) => setTimeout(over, PATIENCE_MS));
    earning = Promise.race([earnPass(), patience]).catch(() => {}).then(() => (earning = null));
  }

  async function waitForPass(signal) {
    startCheck();
    if (pass) return;
    const progress = Object.assign(document.createElement("p"), { className: "waiting", textContent: waiting ?? "…" });
    document.getElementById("notice").append(progress);
    await Promise.race([earning, new Promise((stopped) => signal.addEventListener("abort", stopped))]);
    progress.remove();
  }

  form?.addEventListener("focusin", startCheck, { once: true });
  form?.addEventListener("htmx:config:request", ({ target, detail }) => {
    if (target !== form) return;
    detail.ctx.fetch = async (url, request) => {
      const send = async () => {
        await waitForPass(request.signal);
        request.body.set("pass", pass ?? "");
        return fetch(url, request);
      };
      const response = await send();
      if (response.status !== 401) return response;
      pass = null; // it has expired
      return send();
    };
  });
})();
