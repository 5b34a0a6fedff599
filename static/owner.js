// What htmx does not do by itself in the studio: a refusal shown in its form, a warning before unsaved text is left,
// an Undo button that follows each save, and a search kept for Back.
(() => {
  const offline = Object.assign(document.createElement("p"), {
    className: "notice failure",
    role: "alert",
    textContent: document.currentScript.dataset.offline,
  });
  const unsaved = new Set();

  function showFailure(source, notice) {
    if (source === document) return; // the form was replaced while its request was under way
    const form = source.closest("form") ?? document.getElementById("notice");
    form.querySelector(".failure")?.remove();
    if (!notice) return;
    notice.classList.add("failure");
    notice.role = "alert";
    form.insertBefore(notice, form.querySelector(":scope > .links"));
    if (isSubmission(source)) notice.scrollIntoView({ block: "nearest" });
  }

  const isSubmission = (source) => source.matches?.("form[hx-post], button[hx-post]");

  document.addEventListener("htmx:error", (event) => {
    if (event.target.id !== "undo") showFailure(event.target, offline.cloneNode(true));
  });
  document.addEventListener("htmx:before:response", async (event) => {
    const source = event.target;
    const { status, headers, raw } = event.detail.ctx.response;
    const token = headers.get("X-CSRF-Token");
    if (token) document.getElementsByName("csrf").forEach((field) => (field.value = token));
    const isNotice = headers.has("HX-Retarget");
    if (status < 400 || (token && !isNotice)) {
      if (!isSubmission(source)) return; // a preview leaves a conflict on screen
      showFailure(source, null);
      unsaved.delete(source.closest("form"));
      if (!headers.has("HX-Redirect") && !headers.has("HX-Refresh")) htmx.trigger("#undo", "saved");
      return;
    }
    // Ours is a notice for the top of the page, which may be out of sight. Another's, such as a proxy's, is not shown.
    event.preventDefault();
    const page = new DOMParser().parseFromString(isNotice ? await raw.text() : "", "text/html");
    showFailure(source, page.querySelector(".notice") ?? offline.cloneNode(true));
  });

  document.addEventListener("input", (event) => unsaved.add(event.target.closest("form.stack")));
  document.addEventListener("submit", (event) => event.target.hasAttribute("hx-post") || unsaved.delete(event.target));
  addEventListener("beforeunload", (event) => {
    if ([...unsaved].some((form) => form?.isConnected)) event.preventDefault();
  });

  // A file that is too large is refused before it is sent.
  document.addEventListener("change", ({ target }) => {
    const limit = target.dataset.maxMb;
    if (!limit) return;
    target.setCustomValidity(target.files[0]?.size > limit * 1e6 ? `This file is over ${limit} MB. Choose a smaller one.` : "");
    target.reportValidity();
  });

  // The editor's buttons give the selected lines a Markdown mark, or take it off.
  for (const marks of document.querySelectorAll(".marks")) {
    marks.hidden = false;
    marks.addEventListener("click", ({ target: { dataset: { mark } } }) => {
      if (!mark) return;
      const field = marks.closest(".editor").querySelector("textarea");
      const start = field.value.slice(0, field.selectionStart).lastIndexOf("\n") + 1;
      const end = `${field.value}\n`.indexOf("\n", field.selectionEnd);
      const marked = (line) => (line.startsWith(mark) || !line ? "" : mark) + line.replace(/^(#+|-) /, "");
      field.setRangeText(field.value.slice(start, end).split("\n").map(marked).join("\n"), start, end, "end");
      field.focus();
      field.dispatchEvent(new Event("input", { bubbles: true }));
    });
  }

  // A visitor's words go into an answer's question only when the owner puts them there.
  document.addEventListener("click", ({ target }) => {
    if (!target.matches("button[data-question]")) return;
    const field = target.form.elements.question;
    field.value = target.dataset.question;
    field.focus();
    field.dispatchEvent(new Event("input", { bubbles: true }));
  });

  const search = document.querySelector("form.search");
  search?.addEventListener("input", () => history.replaceState(null, "", `?${new URLSearchParams(new FormData(search))}`));
})();
