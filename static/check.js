// The bot check: solves one ALTCHA challenge, and sends the pass that it earns with each request.
(() => {
  const { check, widget: widgetUrl, worker } = document.currentScript.dataset;
  const form = document.querySelector("form[data-streams]");
  let pass;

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
    return (await response.json()).pass;
  }

  // When the check cannot be passed, as on plain HTTP, the visitor gets quotes.
  const currentPass = () => (pass ??= earnPass().catch(() => ((pass = null), "")));

  form?.addEventListener("focusin", currentPass, { once: true });
  form?.addEventListener("htmx:config:request", ({ target, detail }) => {
    if (target !== form) return;
    detail.ctx.fetch = async (url, request) => {
      const send = async () => {
        request.body.set("pass", await currentPass());
        return fetch(url, request);
      };
      const response = await send();
      if (response.status !== 401) return response;
      pass = null; // it has expired
      return send();
    };
  });
})();
