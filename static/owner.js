// What htmx does not do by itself on the owner's pages: a failure told beside its form, and a search kept for Back.
(() => {
  const offline = document.currentScript.dataset.offline;

  function tell(source, message) {
    if (source === document) return; // the form was replaced while its request was under way
    const form = source.closest("form");
    form.querySelector(".failure")?.remove();
    if (!message) return;
    const notice = Object.assign(document.createElement("p"), { className: "notice failure", role: "alert", textContent: message });
    form.insertBefore(notice, form.querySelector(".links"));
  }

  document.addEventListener("htmx:error", (event) => tell(event.target, offline));
  document.addEventListener("htmx:before:response", async (event) => {
    const { status, headers, raw } = event.detail.ctx.response;
    const token = headers.get("X-CSRF-Token");
    if (token) document.getElementsByName("csrf").forEach((field) => (field.value = token));
    const isNotice = headers.has("HX-Retarget");
    if (status < 400 || (token && !isNotice)) return tell(event.target, "");
    // Ours is a notice for the top of the page, which may be out of sight. Another's, such as a proxy's, is not shown.
    event.preventDefault();
    const page = new DOMParser().parseFromString(isNotice ? await raw.text() : "", "text/html");
    tell(event.target, page.body.textContent.trim() || offline);
  });

  const search = document.querySelector("form.search");
  search?.addEventListener("input", () => history.replaceState(null, "", `?${new URLSearchParams(new FormData(search))}`));
})();
